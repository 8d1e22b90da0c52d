//! The README's chart: three panels of bars, a row for each policy.

use testbed::sim::Score;

const WIDTH: f64 = 860.0;
const MARGIN: f64 = 20.0;
const NAMES_WIDTH: f64 = 170.0;
const PANEL_WIDTH: f64 = 220.0;
const LONGEST_BAR: f64 = 150.0;
const BAR_HEIGHT: f64 = 18.0;
const ROW_HEIGHT: f64 = 30.0;
const FIRST_ROW: f64 = 62.0;
/// The picture has a background of its own, so that it reads on a light page and on a dark one.
const STYLE: &str = "text{font:14px system-ui,-apple-system,'Segoe UI',sans-serif;fill:#1f2328}\
    .title,.ours text{font-weight:600}.note{font-size:12px;fill:#59636e}rect{fill:#afb8c1}.ours rect{fill:#1f6feb}";

struct Panel {
    title: &'static str,
    note: &'static str,
    /// The figure and its label; `None` where the figure would mislead.
    figure: fn(&Score) -> Option<(f64, String)>,
}

const PANELS: [Panel; 3] = [
    Panel {
        title: "Tasks finished",
        note: "more is better",
        figure: |score| Some((score.finished, format!("{}%", score.percent_finished()))),
    },
    Panel {
        title: "Time lost",
        note: "against a perfect scheduler",
        figure: |score| {
            score.lost.filter(|_| mostly_finished(score)).map(|lost| (lost, format!("{:.1}%", 100.0 * lost)))
        },
    },
    Panel {
        title: "429s per 100 steps",
        note: "fewer is better",
        figure: |score| mostly_finished(score).then(|| (score.rejected, format!("{:.0}", score.rejected))),
    },
];

/// A policy that gives up on most tasks looks good by the other figures.
fn mostly_finished(score: &Score) -> bool {
    score.finished > 0.5
}

/// The chart as SVG. The last policy is highlighted.
pub fn draw(scores: &[(&str, Score)]) -> String {
    let panel_x = |index: usize| MARGIN + NAMES_WIDTH + PANEL_WIDTH * index as f64;
    let mut parts = Vec::new();
    for (index, panel) in PANELS.iter().enumerate() {
        parts.push(text("title", panel_x(index), 30.0, panel.title) + &text("note", panel_x(index), 47.0, panel.note));
    }
    for (row, (name, score)) in scores.iter().enumerate() {
        let top = FIRST_ROW + ROW_HEIGHT * row as f64;
        let baseline = top + BAR_HEIGHT - 4.0;
        let bars = PANELS.iter().enumerate().map(|(index, panel)| {
            let x = panel_x(index);
            let Some((figure, label)) = (panel.figure)(score) else { return text("note", x, baseline, "gives up") };
            let figures = scores.iter().filter_map(|(_, score)| (panel.figure)(score));
            let width = LONGEST_BAR * figure / figures.fold(f64::MIN_POSITIVE, |most, (figure, _)| most.max(figure));
            format!(r#"<rect x="{x}" y="{top}" width="{width:.1}" height="{BAR_HEIGHT}" rx="2"/>"#)
                + &text("figure", x + width + 6.0, baseline, &label)
        });
        let class = if row + 1 == scores.len() { "ours" } else { "theirs" };
        parts.push(format!(
            r#"<g class="{class}">{}{}</g>"#,
            text("name", MARGIN, baseline, name),
            String::from_iter(bars)
        ));
    }
    let foot = FIRST_ROW + ROW_HEIGHT * scores.len() as f64 + 14.0;
    let note = "Simulated, on generated scenarios. The grey rows are models of those policies' documented defaults.";
    parts.push(text("note", MARGIN, foot, note));
    let (height, body) = (foot + MARGIN, parts.join("\n"));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"
  viewBox="0 0 {WIDTH} {height}" role="img">
<title>Tasks finished, time lost and 429s under four retry policies</title>
<style>{STYLE}</style>
<rect width="{WIDTH}" height="{height}" rx="8" style="fill:#fff"/>
{body}
</svg>
"#
    )
}

fn text(class: &str, x: f64, y: f64, words: &str) -> String {
    format!(r#"<text class="{class}" x="{x:.1}" y="{y}">{words}</text>"#)
}
