//! The netcode's types, as a page gets them. `js/api.js` documents them.

use phalanx_core::{
    Portable, Seat, json,
    schema::{Description, Registry},
};
use phalanx_netcode::{
    Desync, DesyncRule, GameId, Header, Ledger, Level, Patience, PauseRule, Remedy, Report, Ruling, Settings, Side,
};
use wasm_bindgen::JsValue;

use crate::{
    Outcome,
    js::{ToJs, list, parse, set},
};

pub(crate) fn game(game: &Description) -> Outcome<JsValue> {
    let mut types = Registry::default();
    let shape = Description::shape(&mut types);
    let description = json::decode(types.types(), &shape, &game.to_bytes())?.to_js();
    let rules = game.rules.iter().map(|rule| {
        object! { name: &*rule.name, about: &*rule.about, default: rule.default, min: rule.min, max: rule.max }
    });
    set(&description, "rules", &list(rules));
    Ok(description)
}

pub(crate) fn assets(GameId { name, module, packs, .. }: &GameId) -> JsValue {
    let packs = packs.iter().map(|pack| object! { name: pack.name, digest: pack.digest.to_string() });
    object! { game: name, module: module.to_string(), packs: list(packs) }
}

fn rate(micros: u32) -> f64 {
    // A turn's length is in whole microseconds, which would make 60 into 59.9988.
    let exact = 1e6 / f64::from(micros);
    match micros {
        0 => 0.0,
        _ if Settings::micros_at(exact.round()) == Ok(micros) => exact.round(),
        _ => exact,
    }
}

pub(crate) fn settings(settings: &Settings) -> JsValue {
    let patience = match settings.patience {
        Patience::Turns(turns) => turns.to_js(),
        _ => "unlimited".to_js(),
    };
    let pause = match settings.pause {
        PauseRule::Anyone => "anyone",
        PauseRule::HostHolds => "host-holds",
        _ => "host",
    };
    object! {
        rate: rate(settings.turn_micros), cap: rate(settings.cap_micros), turnBased: settings.turn_based, patience,
        printEvery: settings.print_every, pause, dropTime: f64::from(settings.drop_millis) / 1000.0,
        timeout: f64::from(settings.timeout_millis) / 1000.0, dropIn: settings.drop_in,
        snapshotEvery: settings.snapshot_every, relays: settings.relays, thinOnly: settings.thin_only,
        syncEvery: settings.sync_every,
        onDesync: if settings.on_desync == DesyncRule::Halt { "halt" } else { "repair" },
    }
}

pub(crate) fn room(ledger: &Ledger) -> JsValue {
    let seats = ledger.seats.iter().map(|seat| {
        object! { holder: seat.holder, name: seat.name, away: seat.away, reserved: seat.is_reserved() }
    });
    let speed = ledger.speed;
    object! {
        type: "room", host: ledger.host, seats: list(seats), paused: ledger.is_paused(),
        pausedBy: ledger.pause.map(|pause| pause.by), rate: rate(speed.turn_micros), cap: rate(speed.cap_micros),
        capped: speed.capped, turnMillis: speed.period(), held: ledger.held,
    }
}

pub(crate) fn start(header: &Header, turn: u64, seat: Option<Seat>, room: JsValue) -> JsValue {
    let setup = &header.setup;
    object! {
        id: header.id.to_string(), seat, turn, seed: setup.seed.to_string(), rules: setup.rules, room,
        options: list(setup.seats.iter().map(|seat| &seat.options)), settings: settings(&header.settings),
    }
}

pub(crate) fn desync(desync: &Desync) -> JsValue {
    let prints = desync.prints.iter().map(|(seat, print)| object! { seat, print, odd: desync.odd.contains(seat) });
    let ruling = match desync.ruling {
        Ruling::Majority => "majority",
        Ruling::Replay => "replay",
        Ruling::Module => "module",
        Ruling::Host => "host",
        Ruling::Referee => "referee",
        _ => "agreed",
    };
    object! {
        turn: desync.turn, prints: list(prints), agreed: desync.agreed, ruling, rulingText: desync.ruling.to_string(),
        halted: desync.halted,
    }
}

fn side(side: &Side) -> JsValue {
    object! { seat: side.seat, name: side.name, platform: side.platform.name, print: side.print, repeats: side.repeats }
}

/// `relay` is the HTTP address of the relay that serves the report's file.
pub(crate) fn report(report: &Report, relay: Option<&str>) -> JsValue {
    let (found, name) = (&report.findings, report.name());
    let path = found.path.iter().map(|fork| {
        let level = match fork.level {
            Level::World => "world",
            Level::Part => "part",
            Level::Chunk => "chunk",
            Level::Piece => "piece",
            Level::Rows => "rows",
            _ => "row",
        };
        object! { level, label: fork.label, among: fork.among, differing: fork.differing, ours: fork.ours, theirs: fork.theirs }
    });
    let fields = found.fields.iter().map(|field| {
        object! {
            part: field.part, column: field.column, row: field.row, entity: field.entity, path: field.path,
            ours: field.ours, theirs: field.theirs, text: field.to_string(),
        }
    });
    let lead_up = found.lead_up.iter().map(|moment| {
        let commands = moment.commands.iter().map(|(seat, command)| object! { seat, command: parse(command) });
        let events = moment.events.iter().map(|event| parse(event));
        object! { turn: moment.turn, commands: list(commands), events: list(events), omitted: moment.omitted }
    });
    let remedy = match report.remedy {
        Remedy::Patched => "patched",
        Remedy::Snapshot => "snapshot",
        Remedy::Halted => "halted",
        Remedy::Removed => "removed",
        _ => "gone",
    };
    object! {
        name, url: relay.map(|relay| format!("{relay}reports/{name}.phx")), id: report.id.to_string(),
        text: report.to_string(), cause: report.likely_cause(), desync: desync(&report.desync), odd: side(&report.odd),
        donor: report.donor.as_ref().map(side), turns: found.turns, compared: found.compared, path: list(path),
        fields: list(fields), pieces: found.pieces, leadUp: list(lead_up), walkBytes: found.walk_bytes,
        patchBytes: found.patch_bytes, remedy, remedyText: report.remedy.to_string(),
    }
}
