//! Where the edges of a fixed window of unusual length can lie. There are too many such windows to try them all, but
//! an edge must fall in each span from a last rejection to the next request that got in.

use std::ops::Range;

use super::series::{Moment, Series};

/// A shorter pause between two requests that got in is more likely a stray rejection than a spent window.
const SHORTEST_PAUSE: f64 = 1000.0;
/// One in this many spans may have had another cause.
const SPANS_PER_STRAY: usize = 4;

/// The spans in which the route opened again, narrowest first.
pub struct Reopenings(Vec<Range<Moment>>);

impl Reopenings {
    pub fn new(series: &Series) -> Reopenings {
        let rejections: Vec<_> = series.trials.iter().filter(|trial| !trial.was_accepted()).collect();
        let runs = rejections.chunk_by(|a, b| a.position == b.position).filter_map(|run| run.last());
        let ended = runs.filter(|last| (1..series.len()).contains(&last.position));
        let paused = ended.filter(|last| series.time(last.position) - series.time(last.position - 1) >= SHORTEST_PAUSE);
        let mut spans: Vec<_> = paused.map(|last| last.at - series.slack..series.time(last.position)).collect();
        spans.sort_by(|a, b| (a.end - a.start).total_cmp(&(b.end - b.start)));
        Reopenings(spans)
    }

    /// Where one edge of a window of this length must lie, if the spans agree on that and tell anything.
    pub fn edge(&self, length: f64) -> Option<Range<Moment>> {
        let (narrowest, others) = self.0.split_first().filter(|(_, others)| !others.is_empty())?;
        let mut edge = Some(narrowest.clone()).filter(|span| span.end - span.start < length)?;
        let mut strays = self.0.len() / SPANS_PER_STRAY;
        for span in others {
            let shift = ((edge.end - span.start) / length).floor() * length;
            if span.end + shift <= edge.start {
                strays = strays.checked_sub(1)?;
            } else if span.end + shift - length <= edge.start {
                edge = edge.start.max(span.start + shift)..edge.end.min(span.end + shift);
            }
        }
        Some(edge)
    }
}
