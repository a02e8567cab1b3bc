"""The engine's parameters, with their reasons. A length with no unit is in heights of the line.

They are tuned on the video that `pipelines/broadcast` makes, and on real clips.
"""

# Following
MOST_LINES = 64  # followed at once: more than a full page, and it bounds the work on a frame
BOXES_KEPT = 15  # a still line's box is their median, which outvotes a detector's slips
UNDETECTED_S = 3  # letters that are plainly still there are followed this long, and as long again as they were detected
UNDETECTED_MOVING_S = 0.7  # a moving line is matched less strictly, so it gets less
PATIENCE_S = {"logo": 6, "clock": 6, "scene": 1.5, "crawl": 0.6, "roll": 0.6, "caption": 0.6}  # while a line is hidden
ESTABLISHED_S = 1  # a line that was seen for less has earned no patience
LOOK_BACK_S = 2  # for a line that was faint before it was detected

# Comparing letters
CALM_BELOW = 0.1  # of a letter's own edge energy: a smaller difference needs no comparer
CHANGED_FROM = 0.33  # the narrowest letters that count as replaced
SAME_SHARE = 0.4  # of a line's letters must be left, or it is gone
GROWN_FROM = 0.5  # new letters of this length are more than a slip of the detector
TYPING_PAUSE_S = 0.7  # a line that grows after a longer pause is a new text
TICK_S = 1.25  # a clock with seconds changes at least this often
TICK_LENGTH = 2.6  # "59:59" to "00:00" changes more, but by then the line is known for a clock
TICKS_OF_A_CLOCK = 2

# Motion
NEAR_PX, FAR_PX = 8, 44  # searched around a predicted place, and with no prediction; in pixels of the network's input
SURE_CORRELATION, LEAST_CORRELATION = 0.6, 0.4  # the least is trusted only near the predicted place
MOVED_SHARE = 0.5  # of a moving line's letters must be seen again
STILL_BELOW_PX_PER_S = 3
MOVING_FROM = 2  # a line that has gone this far in all, and mostly kept going, is moving
CUT_FROM_LEVELS = 14  # the mean change of grey, where the camera's motion does not explain it

# Verifying
VERIFY_AFTER_S = 0.15  # so the second look at a line gives the second crop
MOST_CROPS = 3
CLEARER_BY = 1.5  # in log-odds of the first stage: a rejected line that gains this much is verified again

# Grouping
TOGETHER_S = 0.25  # rows that are cut in or out together are dated this closely, even in a fade
STAGGER_S = 1  # a graphic builds its rows one by one
PARTED_S = 0.6  # a row that outlasts another by this much is a text of its own
ROW_GAP, WORD_GAP = 1.3, 1.6
ALIGNED_WITHIN = 1.2  # a bullet or a dash may hang out
MOTION_KNOWN_S = 0.7  # by then a title that slid in has stopped, and a crawl has not
FLOW_GAP_S = 2.5  # between the items of a crawl, or the blocks of a roll
MOST_ENDED_LINES = 16  # of a track; older ones are folded into one

# Persistence of scene text, as in a fixed camera's view
PERSISTENT_FROM_S, PERSISTENT_SHARE = 10, 0.8
ALWAYS_PERSISTENT_FROM_S = 120
