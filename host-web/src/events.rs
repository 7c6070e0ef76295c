//! The client's events, as a page gets them. `js/api.js` documents them.

use phalanx_core::{
    Portable, Seat, Simulation, json,
    schema::{Description, Registry},
};
use phalanx_netcode::{
    Client, Entry, Event, Ledger, Progress,
    wire::{Lobby, Said, Talk},
};
use serde_json::{Value, json};

use crate::Outcome;

fn number(seat: Option<Seat>) -> Option<u16> {
    seat.map(|seat| seat.0)
}

fn numbers<'a>(seats: impl IntoIterator<Item = &'a Seat>) -> Vec<u16> {
    seats.into_iter().map(|seat| seat.0).collect()
}

pub(crate) fn game(game: &Description) -> Outcome<Value> {
    let mut types = Registry::default();
    let shape = Description::shape(&mut types);
    Ok(json!({ "type": "game", "game": json::decode(types.types(), &shape, &game.to_bytes())? }))
}

fn lobby(Lobby { plan, you, host, seats, .. }: &Lobby) -> Value {
    let seats = seats.iter().map(|seat| {
        json!({ "holder": format!("{:?}", seat.holder), "name": seat.name, "ready": seat.ready, "options": seat.options })
    });
    let options = plan.options.iter().map(
        |option| json!({ "name": option.name, "min": option.min, "max": option.max, "exclusive": option.exclusive }),
    );
    json!({ "type": "lobby", "seat": number(*you), "host": number(*host), "seats": Vec::from_iter(seats),
        "options": Vec::from_iter(options), "rules": plan.setup.rules })
}

fn room(ledger: &Ledger) -> Value {
    let seats = ledger.seats.iter().map(|seat| {
        json!({ "holder": format!("{:?}", seat.holder), "name": seat.name, "away": seat.away,
            "reserved": seat.is_reserved() })
    });
    let (speed, rate) = (ledger.speed, |micros: u32| if micros == 0 { 0.0 } else { 1e6 / f64::from(micros) });
    json!({ "type": "room", "host": number(ledger.host), "seats": Vec::from_iter(seats), "paused": ledger.is_paused(),
        "pausedBy": ledger.pause.map(|pause| pause.by.0), "rate": rate(speed.turn_micros),
        "cap": rate(speed.cap_micros), "capped": speed.capped, "turnMillis": speed.period().as_secs_f64() * 1000.0 })
}

fn said(Said { seat, name, private, talk, .. }: &Said) -> Value {
    let (text, bytes) = match talk {
        Talk::Chat(text) => (Some(text), None),
        Talk::Opaque(bytes) => (None, Some(bytes)),
    };
    json!({ "type": "said", "seat": number(*seat), "name": name, "private": private, "text": text, "bytes": bytes })
}

/// What the page is told of an event, if anything.
pub(crate) fn describe(event: &Event, client: &Client<impl Simulation>, game: &Description) -> Outcome<Option<Value>> {
    let agreed = client.agreed();
    Ok(Some(match event {
        Event::Lobby(state) => lobby(state),
        Event::Waiting(waiting) => {
            let missing = waiting.missing.iter().map(|(seat, name)| json!({ "seat": seat.0, "name": name }));
            json!({ "type": "waiting", "missing": Vec::from_iter(missing), "needsConfirmation": waiting.needs_confirmation })
        }
        Event::Progress(progress) => {
            let (stage, done, total) = match *progress {
                Progress::Snapshot(done, total) => ("snapshot", done, total),
                Progress::CatchUp(done, total) => ("catchUp", done, total),
            };
            json!({ "type": "progress", "stage": stage, "done": done, "total": total })
        }
        Event::Started => {
            let Some((header, ledger)) = client.header().zip(client.ledger()) else { return Ok(None) };
            let options = Vec::from_iter(header.setup.seats.iter().map(|seat| &seat.options));
            json!({ "type": "start", "seat": number(client.seat()), "turn": ledger.turn, "rules": header.setup.rules,
                "options": options, "room": room(ledger) })
        }
        Event::Turn { stepped, print, commands } => {
            let events = stepped.events.iter().map(|event| json::decode(&game.types, &game.event, event));
            json!({ "type": "turn", "turn": stepped.turn, "print": print.map(|print| print.to_string()),
                "agreed": agreed, "behind": client.behind(), "inputDelay": client.input_delay(),
                "events": events.collect::<Result<Vec<_>, _>>()?,
                "senders": numbers(commands.iter().map(|command| &command.seat)),
                "winners": stepped.outcome.as_ref().map(|outcome| numbers(&outcome.winners)) })
        }
        Event::Entry(Entry::Early(_) | Entry::Epoch(_)) => return Ok(None),
        Event::Entry(_) => return Ok(client.ledger().map(room)),
        Event::Refused { sequence, refusal } => json!({ "type": "refused", "sequence": sequence, "reason": refusal.0 }),
        Event::Status(status) => {
            let away = status.away.iter().map(|(seat, millis)| json!({ "seat": seat.0, "millis": millis }));
            json!({ "type": "status", "holding": numbers(&status.holding), "behind": numbers(&status.behind),
                "away": Vec::from_iter(away), "agreed": agreed })
        }
        Event::Said(talk) => said(talk),
        Event::Notice(text) => json!({ "type": "notice", "text": text }),
        Event::Reconnecting(reason) => json!({ "type": "reconnecting", "reason": reason }),
        Event::Reconnected => json!({ "type": "reconnected" }),
        Event::Diverged => json!({ "type": "diverged" }),
        Event::Desync(desync) => {
            let prints = desync.prints.iter().map(
                |(seat, print)| json!({ "seat": seat.0, "print": print.to_string(), "odd": desync.odd.contains(seat) }),
            );
            json!({ "type": "desync", "turn": desync.turn, "prints": Vec::from_iter(prints) })
        }
        Event::Left => json!({ "type": "left", "agreed": agreed }),
        _ => return Ok(None),
    }))
}
