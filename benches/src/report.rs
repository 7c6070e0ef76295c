//! Results, as a table and as JSON.

use serde_json::{Value, json};

/// One line of the targets, with a row for each of its cases.
pub struct Measure {
    pub name: &'static str,
    pub about: &'static str,
    pub rows: Vec<Row>,
    /// Why it has no rows, or not all of them.
    pub not_run: Option<String>,
}

/// One figure of Phalanx, and what it is held against.
pub struct Row {
    case: String,
    unit: &'static str,
    value: f64,
    comparisons: Vec<Comparison>,
}

struct Comparison {
    with: &'static str,
    /// The other's figure, or why there is none.
    value: Result<f64, String>,
    target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// Ours is at most this many times the other.
    Within(f64),
    /// Ours is less than this many per cent of the other.
    UnderPercent(f64),
    /// Ours is at most this many per cent of the other.
    UpToPercent(f64),
    /// The other is at least this many times ours.
    Faster(f64),
    /// The other is only shown.
    Beside,
}

impl Target {
    fn ratio(self, ours: f64, other: f64) -> f64 {
        match self {
            Self::Within(_) | Self::Beside => ours / other,
            Self::UnderPercent(_) | Self::UpToPercent(_) => 100.0 * ours / other,
            Self::Faster(_) => other / ours,
        }
    }

    fn holds(self, ratio: f64) -> Option<bool> {
        match self {
            Self::Within(most) | Self::UpToPercent(most) => Some(ratio <= most),
            Self::UnderPercent(end) => Some(ratio < end),
            Self::Faster(least) => Some(ratio >= least),
            Self::Beside => None,
        }
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Within(_) | Self::Beside => "×",
            Self::UnderPercent(_) | Self::UpToPercent(_) => "%",
            Self::Faster(_) => "× faster",
        }
    }

    fn text(self) -> String {
        match self {
            Self::Within(most) => format!("≤ {most}×"),
            Self::UnderPercent(end) => format!("< {end}%"),
            Self::UpToPercent(most) => format!("≤ {most}%"),
            Self::Faster(least) => format!("≥ {least}×"),
            Self::Beside => String::new(),
        }
    }
}

impl Row {
    pub fn ms(case: impl Into<String>, value: f64) -> Self {
        Self { case: case.into(), unit: "ms", value, comparisons: Vec::new() }
    }

    pub fn micros(case: impl Into<String>, value: f64) -> Self {
        Self { unit: "µs", ..Self::ms(case, value) }
    }

    pub fn turns(case: impl Into<String>, value: f64) -> Self {
        Self { unit: "turns", ..Self::ms(case, value) }
    }

    pub fn bytes(case: impl Into<String>, value: f64) -> Self {
        Self { unit: "B", ..Self::ms(case, value) }
    }

    pub fn megabytes(case: impl Into<String>, value: f64) -> Self {
        Self { unit: "MB", ..Self::ms(case, value) }
    }

    pub fn kilobytes(case: impl Into<String>, value: f64) -> Self {
        Self { unit: "KB", ..Self::ms(case, value) }
    }

    pub fn against(self, with: &'static str, value: f64, target: Target) -> Self {
        self.against_peer(with, Ok(value), target)
    }

    pub fn against_peer(mut self, with: &'static str, value: Result<f64, String>, target: Target) -> Self {
        self.comparisons.push(Comparison { with, value, target });
        self
    }

    fn ratio(&self, comparison: &Comparison) -> Option<f64> {
        comparison.value.as_ref().ok().map(|&other| comparison.target.ratio(self.value, other))
    }

    fn holds(&self, comparison: &Comparison) -> Option<bool> {
        self.ratio(comparison).and_then(|ratio| comparison.target.holds(ratio))
    }
}

/// 0 if every target holds, 1 if one is missed, and 2 if something was not run.
pub fn status(measures: &[Measure]) -> u8 {
    let comparisons = || {
        let rows = measures.iter().flat_map(|measure| &measure.rows);
        rows.flat_map(|row| row.comparisons.iter().map(move |comparison| (row, comparison)))
    };
    if measures.iter().any(|measure| measure.not_run.is_some()) || comparisons().any(|(_, it)| it.value.is_err()) {
        return 2;
    }
    comparisons().any(|(row, comparison)| row.holds(comparison) == Some(false)).into()
}

pub fn json(measures: &[Measure]) -> Value {
    let row = |row: &Row| {
        let comparison = |it: &Comparison| {
            json!({ "with": it.with, "value": it.value.as_ref().ok(), "ratio": row.ratio(it),
                "target": it.target.text(), "holds": row.holds(it), "not_run": it.value.as_ref().err() })
        };
        let against = Vec::from_iter(row.comparisons.iter().map(comparison));
        json!({ "case": row.case, "unit": row.unit, "phalanx": row.value, "against": against })
    };
    let measure = |it: &Measure| {
        let rows = Vec::from_iter(it.rows.iter().map(row));
        json!({ "name": it.name, "about": it.about, "rows": rows, "not_run": it.not_run })
    };
    json!({ "measures": Vec::from_iter(measures.iter().map(measure)) })
}

/// Three significant digits, or all that are before the point.
fn digits(value: f64) -> String {
    let decimals = if value == 0.0 { 0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize };
    format!("{value:.decimals$}")
}

/// A Markdown table, followed by the reasons for whatever was not run.
pub fn table(measures: &[Measure]) -> String {
    let head = ["Measure", "Case", "Phalanx", "Beside", "Its figure", "Ratio", "Target", "Result"];
    let (mut lines, mut notes) = (vec![head.map(String::from)], String::new());
    for measure in measures {
        let mut name = measure.name.to_owned();
        for row in &measure.rows {
            let figure = |value| format!("{} {}", digits(value), row.unit);
            let (mut case, mut ours) = (row.case.clone(), figure(row.value));
            for it in &row.comparisons {
                let result = match (&it.value, row.holds(it)) {
                    (Err(why), _) => {
                        notes += &format!("\n{}, {}: {} was not run: {why}\n", measure.name, row.case, it.with);
                        "NOT RUN"
                    }
                    (_, holds) => holds.map_or("", |holds| if holds { "holds" } else { "MISSED" }),
                };
                let theirs = it.value.clone().map_or(String::new(), figure);
                let ratio = row.ratio(it).map_or(String::new(), |ratio| digits(ratio) + it.target.suffix());
                let [name, case, ours] = [&mut name, &mut case, &mut ours].map(std::mem::take);
                lines.push([name, case, ours, it.with.into(), theirs, ratio, it.target.text(), result.into()]);
            }
        }
        if let Some(why) = &measure.not_run {
            lines.push([measure.name, "", "", "", "", "", "", "NOT RUN"].map(String::from));
            notes += &format!("\n{} was not run: {why}\n", measure.name);
        }
    }
    let widths: [usize; 8] =
        std::array::from_fn(|column| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0));
    lines.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |cells: &[String; 8]| {
        String::from_iter(cells.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} "))) + "|\n"
    };
    String::from_iter(lines.iter().map(line)) + &notes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn measure(row: Row) -> [Measure; 1] {
        [Measure { name: "test", about: "", rows: vec![row], not_run: None }]
    }

    #[test]
    fn each_kind_of_target_can_hold_and_be_missed() {
        for (target, good, bad) in [
            (Target::Within(2.0), 5.0, 4.9),
            (Target::UnderPercent(1.0), 1001.0, 1000.0),
            (Target::UpToPercent(1.0), 1000.0, 999.0),
            (Target::Faster(20.0), 200.0, 199.0),
        ] {
            let [good, bad] = [good, bad].map(|other| measure(Row::ms("case", 10.0).against("other", other, target)));
            assert_eq!((status(&good), status(&bad)), (0, 1));
            assert!(table(&good).contains("holds") && table(&bad).contains("MISSED"));
            assert_eq!(json(&bad)["measures"][0]["rows"][0]["against"][0]["holds"], false);
        }
    }

    #[test]
    fn what_was_not_run_never_holds() {
        let no_peer = measure(Row::ms("case", 1.0).against_peer("peer", Err("no tool".into()), Target::Faster(2.0)));
        let no_rows = [Measure { name: "test", about: "", rows: Vec::new(), not_run: Some("no tool".into()) }];
        for measures in [no_peer, no_rows] {
            let table = table(&measures);
            assert!(table.contains("NOT RUN") && table.contains("no tool") && !table.contains("holds"), "{table}");
            assert_eq!(status(&measures), 2);
        }
    }
}
