"""The engine's parameters, with their reasons. A length with no unit is in heights of the line.

Pixels are those of the network's input. All are tuned on clips from `pipelines/broadcast`, and on real ones.
"""

# Following
MOST_LINES = 64  # followed at once: more than a full page, and it bounds the work on a frame
OBSERVATIONS_KEPT = 15  # a still line's box and origin are their median, which outvotes the detector's slips
SCORES_SMOOTHED = 3  # a line's score is their median, so one lucky frame confirms nothing
OWN_BLOCK_FROM = 0.7  # of a line's score: a block with less only borders on it
COLUMN_FROM = 1.8  # height over width; a lone letter is less
SHORT_LINE = 3  # a word or two, which the next text may repeat by chance
UNDETECTED_S = 3  # letters that are plainly still there are followed this long, and as long again as they were detected
UNDETECTED_MOVING_S = 0.7  # a line that moves is matched less strictly, so it gets less
# While a line is hidden. A logo washes out for a whole shot, people pass a sign, and a glint crosses a caption.
PATIENCE_S = {"logo": 6, "clock": 6, "scene": 1.5, "crawl": 0.6, "roll": 0.6, "caption": 0.6}
ESTABLISHED_S = 1  # the kind of a line that was seen for less is a guess, and earns no patience
LOOK_BACK_S, MOST_LOOKS_BACK = 2, 12  # for a line that was faint before it was detected

# Scouting. Hints are in log-odds, and lean towards text.
HINTED_FROM = 2  # the scout sees a line there
LEAST_HINT, NEWS_FROM = 0.5, 1.7  # a hint, and its rise from the look before, that are worth a search
PROMISING_SHARE = 0.8  # of the threshold: a line that is not confirmed may yet be, or have text near it

# Sharing out detections
OWN_OVERLAP = 0.4  # of the smaller box
COVERED_SHARE = 0.6  # a box that is this much inside a line's is the same text
TALLER_FROM = 1.5  # a detection that is this much taller than a line holds another row
INKED_SHARE = 0.5  # of a piece beside a line: with fewer letters, the detection has spilt onto the background

# Comparing letters
CALM_BELOW = 0.1  # of a letter's own edge energy: a smaller difference needs no comparer
LEAST_INK = 0.4  # where the comparer sees less, as in a drawn logo, it cannot judge
REPLACED_FROM = 0.6  # the comparer's belief; doubt that is spread thinly along a line adds up to no letter
CHANGED_FROM = 0.33  # the narrowest letter
DOUBTFUL_SHARE = 0.4  # of a line: so much doubt is a change after all, as in a word of two letters
SHIMMER_SHARE = 0.15  # of a logo may seem to change; more, and it was a label in a corner that has new words
SAME_SHARE = 0.4  # of a still line's letters must be left, or it is gone
MOVED_SHARE = 0.5  # likewise of a moving one's
WHOLE_SHARE = 0.75  # and of a line that is sought in another place, or at an earlier time
GROWN_FROM = 0.5  # new letters of this length are more than a slip of the detector
TYPING_START_S, TYPING_PAUSE_S = 0.5, 0.7  # a line that first grows later, or after a longer pause, is a new text

# Clocks
TICK_S = 1.25  # a clock with seconds changes at least this often
TICK_LENGTH = 2.6  # "59:59" to "00:00" changes more, but by then the line is known for a clock
TICK_SLACK = 0.35  # of its length may come or go, since digits differ in width
LONGEST_TIMECODE = 17  # with its date; in the place of a subtitle, a longer line is one
TICKS_KNOWN_S, FIXTURE_CHECK_S = 2.5, 1  # after the first, a fixture is compared once in the second, which is cheaper
CRISP_TICK = 0.85  # the comparer's belief; a background that shows through a logo gets less
TICKS_OF_A_CLOCK, TICKS_PER_S = 2, 0.4  # some ticks, such as 8 to 9, go unseen
ASIDE_FROM, TOP_EDGE = 0.125, 0.15  # of the picture: subtitles are nearer its middle, and lower

# Motion
NEAR_PX, FAR_PX = 8, 56  # searched around a predicted place, and with no prediction
SURE_CORRELATION, LEAST_CORRELATION = 0.6, 0.4  # the least is trusted only near the predicted place
CERTAIN_CORRELATION = 0.8  # overrules a line's own past
LEAST_SHIFT_PX, PLAIN_SHIFT_PX = 0.5, 1.5  # a codec's noise, and a shift that no still line shows
STILL_BELOW_PX_PER_S = 3
STEADY_WITHIN = 0.2  # of the speed: a crawl is drawn at whole pixels, and a hand-held camera varies more
MOVING_FROM, MOVING_FROM_PX = 2, 24  # a line that has gone either distance, and mostly kept going, is moving
CRAWL_REST_S = 1  # a line that stands for longer, while its crawl runs on, is no part of it
CUT_FROM_LEVELS = 14  # the mean change of grey, where the camera's motion does not explain it

# Verifying
CLUTTER_IOU = 0.4  # a detection this much like a rejected line is the same clutter
CLUTTER_KEPT_S = 2.5  # undetected, since it flickers, and each return would cost a trial
VERIFY_AFTER_S = 0.15  # so the second look at a line gives the second crop
MOST_CROPS = 4
ON_TRIAL_S, LUCKY_ODDS = 0.75, 2  # a line that does not look overlaid needs a margin in log-odds, which shrinks to none
HOPELESS_SHARE = 0.6  # of the threshold: a line whose first crop leaves it lower gets no second
CLEARER_BY = 1.5  # in log-odds of the first stage: a rejected line that gains this much starts afresh

# Grouping
TOGETHER_S = 0.25  # rows that are cut in or out together are dated this closely, even in a fade
STAGGER_S = 1  # a graphic builds its rows one by one
PARTED_S = 0.6  # a row that outlasts another by this much is a text of its own
ROW_GAP, WORD_GAP = 1.3, 1.6
LIST_GAP = 2.3  # between rows that came at one moment, as those of a slide do
ORIGINS_APART = 1.5  # in log-odds: closer lines are not told apart by their looks
ALIGNED_WITHIN = 1.2  # a bullet or a dash may hang out
SCRAP_SHARE = 0.2  # of a track's area: a smaller part is a dash, an accent or clutter
MOTION_KNOWN_S = 0.7  # by then a title that slid in has stopped, and a crawl has not
FLOW_GAP_S = 2.5  # between the items of a crawl, or the blocks of a roll
PAGE_ROWS = 5  # so many rows that have rolled are still a roll while they rest
MOST_ENDED_LINES = 16  # of a track; older ones are folded into one

# Kinds. The odds are log-odds that a line is overlaid.
OVERLAY_PRIOR = 2  # for a model that cannot tell
SCENERY_BELOW, SURE_ODDS = -1, 4.5  # beyond sure, the camera is not worth asking
ORIGIN_KNOWN_S = 8  # nor is it after this
SLOWEST_CRAWL, SLOWEST_ROLL = 1.3, 0.5  # a second; a watermark drifts more slowly
STRAIGHT_WITHIN = 0.1
FIXTURE_FROM_S = 20  # no speech lasts so long
PERSISTENT_FROM_S, PERSISTENT_SHARE, ALWAYS_PERSISTENT_FROM_S = 10, 0.8, 120  # of scene text, in a fixed camera's view
