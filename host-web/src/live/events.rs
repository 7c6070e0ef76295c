//! The client's events, as a page gets them.

use phalanx_netcode::{
    CueState, Entry, Event, Progress, Repair,
    wire::{Lobby, Said, Talk},
};
use wasm_bindgen::JsValue;

use super::BrowserClient;
use crate::{
    Outcome,
    js::{list, set},
    messages,
    page::Page,
};

fn lobby(Lobby { id, plan, you, host, seats, refereed, .. }: &Lobby) -> JsValue {
    let seats = seats.iter().map(|seat| {
        object! { holder: seat.holder, name: seat.name, ready: seat.ready, options: seat.options }
    });
    let options = plan.options.iter().map(|option| {
        object! { name: option.name, min: option.min, max: option.max, exclusive: option.exclusive }
    });
    object! {
        id: id.to_string(), seat: you, host, seats: list(seats), options: list(options), rules: plan.setup.rules,
        settings: messages::settings(&plan.settings), refereed,
    }
}

fn said(page: &mut Page, Said { seat, name, private, talk, .. }: &Said) -> JsValue {
    let (text, bytes) = match talk {
        Talk::Chat(text) => (Some(text), None),
        Talk::Signal(bytes) => (None, Some(page.bytes(bytes))),
        _ => (None, None),
    };
    object! { seat, name, private, text, bytes }
}

pub(super) fn tell(page: &mut Page, event: &Event, client: &BrowserClient, relay: &str) -> Outcome {
    let agreed = client.agreed();
    page.view.changed |= matches!(event, Event::Predicted(_) | Event::Repair(_) | Event::Entry(Entry::Early(_)));
    let (kind, fields) = match event {
        Event::Lobby(state) => ("lobby", lobby(state)),
        Event::Waiting(waiting) => {
            let missing = waiting.missing.iter().map(|(seat, name)| object! { seat, name });
            ("waiting", object! { missing: list(missing), needsConfirmation: waiting.needs_confirmation })
        }
        Event::Progress(Progress::Snapshot(done, total)) => ("progress", object! { stage: "snapshot", done, total }),
        Event::Progress(Progress::CatchUp(done, total)) => ("progress", object! { stage: "catchUp", done, total }),
        Event::Started => {
            let Some((header, ledger)) = client.header().zip(client.ledger()) else { return Ok(()) };
            page.view.jumped = true;
            ("start", messages::start(header, ledger.turn, client.seat(), messages::room(ledger)))
        }
        Event::Turn { stepped, print, commands } => {
            let turn = page.turn(stepped, *print, commands)?;
            set(&turn, "agreed", &agreed);
            set(&turn, "behind", &client.behind());
            set(&turn, "inputDelay", &client.input_delay());
            ("turn", turn)
        }
        Event::Cues(cues) => {
            for cue in cues {
                let state = match cue.state {
                    CueState::Predicted => "predicted",
                    CueState::Confirmed => "confirmed",
                    CueState::Cancelled => "cancelled",
                };
                let event = page.event(&cue.event)?;
                page.tell("event", object! { id: cue.id, turn: cue.turn, state, first: cue.first, event });
            }
            return Ok(());
        }
        Event::Entry(Entry::Early(_) | Entry::Epoch(_)) => return Ok(()),
        Event::Entry(_) => {
            let Some(ledger) = client.ledger() else { return Ok(()) };
            ("room", messages::room(ledger))
        }
        Event::Refused { sequence, refusal } => ("refused", object! { sequence, reason: &*refusal.0 }),
        Event::Status(status) => {
            let away = status.away.iter().map(|(seat, millis)| object! { seat, millis });
            (
                "status",
                object! { holding: list(&status.holding), behind: list(&status.behind), away: list(away), agreed },
            )
        }
        Event::Said(talk) => ("said", said(page, talk)),
        Event::Notice(text) => ("notice", object! { text }),
        Event::Reconnecting(reason) => ("reconnecting", object! { reason }),
        Event::Reconnected => ("reconnected", object! {}),
        Event::Diverged => ("diverged", object! {}),
        Event::Desync(desync) => ("desync", messages::desync(desync)),
        Event::Repair(Repair::Locating(turn)) => ("repair", object! { stage: "locating", turn }),
        Event::Repair(Repair::Patching(pieces)) => ("repair", object! { stage: "patching", pieces }),
        Event::Repair(Repair::Rejoining) => ("repair", object! { stage: "rejoining" }),
        Event::Repair(Repair::Done(turn)) => ("repair", object! { stage: "done", turn }),
        Event::Report(report) => ("report", messages::report(report, Some(relay))),
        Event::Left => ("left", object! { agreed }),
        _ => return Ok(()),
    };
    page.tell(kind, fields);
    Ok(())
}
