//! A replay's timeline: the commands and seat changes that the file holds, and the events that playing it gives.

use js_sys::Array;
use phalanx_core::{
    Reader, Seat, Stepped, json,
    schema::{Body, Description, Shape},
};
use phalanx_netcode::{Entry, Ledger, file::Timeline};
use wasm_bindgen::JsValue;

use crate::{Outcome, js::list, page::Page};

/// The memory for the events that `history` gives. Later ones are only counted.
const MAX_EVENT_BYTES: usize = 64 << 20;

/// The turns in one answer of `history`. More would be of no use to read, and would hold up the page.
const MAX_HISTORY: usize = 1000;

#[derive(Default)]
pub(super) struct Marks {
    /// Each turn that has events, in order.
    events: Vec<(u64, Vec<Vec<u8>>)>,
    bytes: usize,
    /// The marks that the page has not been told of.
    fresh: Array,
}

/// The variant of an encoded enum, or else the name of its type.
fn name<'a>(game: &'a Description, shape: &Shape, bytes: &[u8]) -> &'a str {
    let Some(ty) = (if let Shape::Named(index) = shape { game.types.get(*index as usize) } else { None }) else {
        return "value";
    };
    let Body::Enum(variants) = &ty.body else { return &ty.name };
    let variant = Reader::new(bytes).read::<u32>().ok().and_then(|tag| variants.get(tag as usize));
    variant.map_or("malformed", |(name, _)| name)
}

/// Adds a mark for each kind of item in a turn, with its count.
fn tally(marks: &Array, turn: u64, items: &mut dyn Iterator<Item = (Option<Seat>, &str)>) {
    let mut counts = Vec::new();
    for item in items {
        match counts.iter_mut().find(|(known, _)| *known == item) {
            Some((_, count)) => *count += 1,
            None => counts.push((item, 1u32)),
        }
    }
    counts.into_iter().for_each(|((seat, name), count)| _ = marks.push(&object! { turn, seat, name, count }));
}

/// The part of the timeline that needs no playing.
pub(super) fn recorded(game: &Description, file: &Timeline<'_>) -> Outcome<JsValue> {
    let (commands, seats, mut last) = (Array::new(), Array::new(), file.first());
    let mut ledger: Ledger = file.ledger(last)?;
    while let Some(turn) = file.after(last) {
        let (entries, before) = (file.entries(turn), ledger.seats.clone());
        let given = entries.iter().flat_map(Entry::commands);
        tally(&commands, turn, &mut given.map(|given| (Some(given.seat), name(game, &game.command, &given.bytes))));
        if file.landmark(turn).is_some() {
            ledger = file.ledger(turn)?;
        } else {
            entries.iter().try_for_each(|entry| ledger.append(entry).map(drop))?;
        }
        for ((seat, now), was) in ledger.each_seat().zip(before) {
            if (now.holder, &now.name) != (was.holder, &was.name) {
                seats.push(&object! { turn, seat, holder: now.holder, name: now.name });
            }
        }
        last = turn;
    }
    Ok(object! { commands: JsValue::from(commands), seats: JsValue::from(seats), scanned: file.first() })
}

impl Marks {
    pub fn note(&mut self, game: &Description, Stepped { turn, events, .. }: Stepped) {
        tally(&self.fresh, turn, &mut events.iter().map(|event| (None, name(game, &game.event, event))));
        let bytes: usize = events.iter().map(|event| event.len() + size_of_val(event)).sum();
        self.bytes = self.bytes.saturating_add(bytes);
        self.events.extend((bytes > 0 && self.bytes <= MAX_EVENT_BYTES).then_some((turn, events)));
    }

    pub fn tell(&mut self, page: &mut Page, scanned: u64) {
        page.tell("timeline", object! { events: JsValue::from(std::mem::take(&mut self.fresh)), scanned });
    }

    pub fn history(&self, page: &Page, file: &Timeline<'_>, from: u64, to: u64) -> Outcome<JsValue> {
        let (game, mut turns) = (&page.game, Vec::new());
        let held = std::iter::successors(file.after(from.saturating_sub(1)), |&turn| file.after(turn));
        for turn in held.take_while(|&turn| turn <= to) {
            let entries = file.entries(turn);
            let commands = Vec::from_iter(entries.iter().flat_map(Entry::commands).map(|given| {
                object! { seat: given.seat, command: json::decode(&game.types, &game.command, &given.bytes).ok() }
            }));
            let found = self.events.binary_search_by_key(&turn, |known| known.0);
            let events = page.events(found.map_or(&[], |index| &self.events[index].1))?;
            turns.extend((commands.len() + events.len() > 0).then(|| object! { turn, commands, events }));
            if turns.len() == MAX_HISTORY {
                break;
            }
        }
        Ok(list(turns))
    }
}
