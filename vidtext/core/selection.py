"""From a detector's events to a result's tracks and segments."""

from collections.abc import Iterable, Sequence

from vidtext.core.records.events import Event, Segment, Sighting, TextBlock
from vidtext.core.records.settings import TIME_SLACK_S, Settings
from vidtext.core.records.tracks import Track
from vidtext.core.records.words import Words


def build_tracks(
    events: Sequence[Event | Words], scanned_s: float = 0, settings: Settings | None = None
) -> tuple[list[Track], list[Segment]]:
    """All the tracks among a detector's events, and the segments of the text that `settings` count."""
    settings = settings or Settings()
    found = sorted(
        (e for e in events if isinstance(e, Sighting)), key=lambda seen: (seen.start, seen.box.y0, seen.box.x0)
    )
    counted = [seen for seen in found if settings.counts(seen.kind, seen.persistent)]
    # A track can reach beyond the segments: it may have been hidden, or confirmed late.
    spans = [segment_of(seen) for seen in counted]
    if not settings.leaves_text_out:
        spans += [event for event in events if isinstance(event, Segment)]
    words = {event.track: event for event in events if isinstance(event, Words)}
    tracks = [Track.of(seen, number).with_words(words.get(seen.number)) for number, seen in enumerate(found, 1)]
    return tracks, joined(spans, settings.max_gap)


def segment_of(seen: Sighting) -> Segment:
    return Segment(seen.start, seen.end, seen.first_frame, seen.last_frame, seen.score, seen.blocks)


def joined(segments: Iterable[Segment], max_gap_s: float) -> list[Segment]:
    runs: list[list[Segment]] = []
    end_s = -float("inf")
    for segment in sorted(segments, key=lambda segment: segment.start):
        if segment.start - end_s >= max(max_gap_s - TIME_SLACK_S, 1e-6):
            runs.append([])
        runs[-1].append(segment)
        end_s = max(end_s, segment.end)
    return [merged(run) for run in runs]


def merged(run: Sequence[Segment]) -> Segment:
    blocks: dict[tuple[int, int, int], TextBlock] = {}
    for block in sorted((block for segment in run for block in segment.blocks), key=lambda block: block.score):
        blocks[block.grid, block.row, block.col] = block
    last, score = max(run, key=lambda segment: segment.end), max(segment.score for segment in run)
    first = min(run, key=lambda segment: segment.start)
    ordered = tuple(blocks[place] for place in sorted(blocks))
    return Segment(first.start, last.end, first.first_frame, last.last_frame, score, ordered)
