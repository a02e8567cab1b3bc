"""A batch as a Ray job. Every node needs vidtext with its ray and s3 extras, and the store's credentials.

ray job submit --address http://HEAD:8265 --working-dir pipelines -- python ray_job.py s3://films/ s3://results/1
"""

import sys
from collections import Counter

import vidtext

*inputs, out_dir = sys.argv[1:]
statuses = Counter(row.status for row in vidtext.scan_many(inputs, out_dir, ray="auto"))
print(dict(statuses))
sys.exit(0 if set(statuses) == {"complete"} else 3)
