//! TOML as a data pack's values, and the way back from a key to its line.

use phalanx_core::{
    limits::MAX_PACK_DEPTH,
    pack::{Entries, Item, Key},
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use crate::{Flaw, decimal, text::line_at};

/// Characters of a broken line that a message quotes.
const MAX_QUOTE: usize = 100;

pub fn parse(text: &str) -> Result<Entries, Flaw> {
    let table = DeTable::parse(text).map_err(|error| {
        let line = error.span().map(|span| line_at(text, span.start));
        // There is no tree to take the key from, but the line shows it.
        match line.and_then(|line| text.lines().nth(line - 1)).map(str::trim).filter(|quote| !quote.is_empty()) {
            Some(quote) => Flaw::new(line, format_args!("`{}`: {}", printable(quote), error.message())),
            None => Flaw::new(line, error.message()),
        }
    })?;
    entries(text, table.get_ref(), &Key::default())
}

/// The start of a line, with what cannot be seen or should not reach a terminal spelled out.
fn printable(line: &str) -> String {
    let show = |c: char| if matches!(c, '"' | '\'' | '\\' | '\t') { c.into() } else { c.escape_debug().to_string() };
    line.chars().take(MAX_QUOTE).map(show).collect()
}

fn entries(text: &str, table: &DeTable<'_>, at: &Key) -> Result<Entries, Flaw> {
    let mut entries = Vec::new();
    for (name, value) in table {
        entries.push((name.get_ref().to_string(), item(text, value, at.join(name.get_ref()))?));
    }
    // Another crate in the build may have asked `toml` to keep the file's order.
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

fn item(text: &str, value: &Spanned<DeValue<'_>>, at: Key) -> Result<Item, Flaw> {
    let flaw = |problem| Flaw { line: Some(line_at(text, value.span().start)), key: at.clone(), problem };
    if at.0.len() > MAX_PACK_DEPTH {
        return Err(flaw(format!("values nest more than {MAX_PACK_DEPTH} deep")));
    }
    Ok(match value.get_ref() {
        DeValue::Boolean(value) => Item::Bool(*value),
        DeValue::String(string) => Item::Text(string.to_string()),
        DeValue::Integer(number) => Item::Number(decimal::canonical(number.as_str(), number.radix()).map_err(flaw)?),
        DeValue::Float(number) => Item::Number(decimal::canonical(number.as_str(), 10).map_err(flaw)?),
        DeValue::Datetime(_) => return Err(flaw("a pack holds no dates or times; write a number or a string".into())),
        DeValue::Array(values) => {
            let items = values.iter().enumerate().map(|(index, value)| item(text, value, at.join(index)));
            Item::List(items.collect::<Result<_, _>>()?)
        }
        DeValue::Table(table) => Item::Table(entries(text, table, &at)?),
    })
}

/// The line of a key or, if the text lacks it, of the nearest table on the way to it.
pub fn line_of(text: &str, key: &Key) -> Option<usize> {
    let top = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut offset) = (&top, None);
    for step in &key.0 {
        let next = match value {
            DeValue::Table(table) => {
                table.iter().find(|(name, _)| name.get_ref() == step).map(|(name, value)| (name.span(), value))
            }
            DeValue::Array(values) => {
                step.parse().ok().and_then(|index: usize| values.get(index)).map(|value| (value.span(), value))
            }
            _ => None,
        };
        let Some((span, next)) = next else { break };
        (value, offset) = (next.get_ref(), Some(span.start));
    }
    offset.map(|offset| line_at(text, offset))
}
