//! A page's options and controls, as the host takes them. `js/api.js` documents their JSON.

use std::{collections::BTreeMap, fmt::Display, str::FromStr, time::Duration};

use phalanx_core::{
    Holder, Portable, Seat, Setup, json,
    schema::{Description, Registry, Shape},
};
use phalanx_netcode::{
    ClientConfig, Delay, GameId, Opening, Platform, Settings, Token,
    file::{Ending, Reader},
    wire::{Control, SavedSeats},
};
use serde_json::Value;
use wasm_bindgen::JsValue;

use crate::Outcome;

/// A page has nobody to start it again, so it outlasts a relay's reboot or a change of network.
const RECONNECT_FOR: Duration = Duration::from_secs(600);

/// The turns that `predict: true` runs ahead at most: a round trip of 250 ms at 60 turns a second.
const PREDICT: u16 = 16;

pub(crate) fn read<T: Portable>(name: &str, value: &Value) -> Outcome<T> {
    Ok(T::from_bytes(&encoded(name, value, T::shape)?)?)
}

/// The part of [`read`] that need not be compiled for each type.
fn encoded(name: &str, value: &Value, shape: fn(&mut Registry) -> Shape) -> Outcome<Vec<u8>> {
    let mut registry = Registry::default();
    let shape = shape(&mut registry);
    Ok(json::encode(registry.types(), &shape, value).map_err(|error| format!("{name}: {error}"))?)
}

fn given<'a>(options: &'a Value, name: &str) -> Option<&'a Value> {
    options.get(name).filter(|value| !value.is_null())
}

pub(crate) fn field<T: Portable>(options: &Value, name: &str) -> Outcome<Option<T>> {
    given(options, name).map(|value| read(name, value)).transpose()
}

/// A field that is written as on the command line.
fn parsed<T: FromStr<Err: Display>>(options: &Value, name: &str) -> Outcome<Option<T>> {
    let text = given(options, name).map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
    Ok(text.map(|text| text.parse().map_err(|error| format!("{name}: {error}"))).transpose()?)
}

pub(crate) fn map<T: Portable>(options: &Value, name: &str) -> Outcome<BTreeMap<String, T>> {
    let object = given(options, name).map(|value| value.as_object().ok_or(format!("{name}: expected an object")));
    let mut map = BTreeMap::new();
    for (key, value) in object.transpose()?.into_iter().flatten() {
        map.insert(key.clone(), read(key, value)?);
    }
    Ok(map)
}

/// A number that may have a fraction, or the text of one.
pub(crate) fn number(options: &Value, name: &str) -> Outcome<Option<f64>> {
    let number = |value: &Value| {
        let from_text = || value.as_str().map(|text| JsValue::from_str(text).unchecked_into_f64());
        value.as_f64().or_else(from_text).filter(|number| number.is_finite())
    };
    Ok(given(options, name).map(|value| number(value).ok_or(format!("{name}: expected a number"))).transpose()?)
}

/// A rate in turns a second, as the length of a turn.
fn micros(options: &Value, name: &str) -> Outcome<Option<u32>> {
    Ok(number(options, name)?.map(Settings::micros_at).transpose()?)
}

/// A time in seconds, as milliseconds.
fn millis(options: &Value, name: &str) -> Outcome<Option<u32>> {
    let millis = number(options, name)?.map(|seconds| (seconds * 1000.0).round());
    if millis.is_some_and(|millis| !(0.0..=u32::MAX.into()).contains(&millis)) {
        return Err(format!("{name}: {} seconds is out of range", options[name]).into());
    }
    Ok(millis.map(|millis| millis as u32))
}

pub(crate) fn settings(options: &Value, mut settings: Settings) -> Outcome<Settings> {
    settings.turn_micros = micros(options, "rate")?.unwrap_or(settings.turn_micros);
    settings.cap_micros = micros(options, "cap")?.unwrap_or(settings.cap_micros);
    settings.turn_based = field(options, "turnBased")?.unwrap_or(settings.turn_based);
    settings.patience = parsed(options, "patience")?.unwrap_or(settings.patience);
    settings.print_every = field(options, "printEvery")?.unwrap_or(settings.print_every);
    settings.pause = parsed(options, "pause")?.unwrap_or(settings.pause);
    settings.on_desync = parsed(options, "onDesync")?.unwrap_or(settings.on_desync);
    settings.drop_millis = millis(options, "dropTime")?.unwrap_or(settings.drop_millis);
    settings.timeout_millis = millis(options, "timeout")?.unwrap_or(settings.timeout_millis);
    settings.drop_in = field(options, "dropIn")?.unwrap_or(settings.drop_in);
    settings.snapshot_every = field(options, "snapshotEvery")?.unwrap_or(settings.snapshot_every);
    settings.relays = field(options, "relays")?.unwrap_or(settings.relays);
    settings.thin_only = field(options, "thinOnly")?.unwrap_or(settings.thin_only);
    settings.sync_every = field(options, "syncEvery")?.unwrap_or(settings.sync_every);
    settings.check()?;
    Ok(settings)
}

pub(crate) fn setup(options: &Value, game: &Description) -> Outcome<Setup> {
    let mut setup =
        Setup::new(field(options, "seed")?.unwrap_or(0), field(options, "seats")?.unwrap_or(game.usual_seats()));
    setup.first_turn = field(options, "firstTurn")?.unwrap_or(setup.first_turn);
    setup.rules = map(options, "rules")?;
    for seat in field::<Vec<Seat>>(options, "ai")?.unwrap_or_default() {
        setup.seats.get_mut(seat.index()).ok_or(format!("there is no seat {seat} for the AI"))?.holder = Holder::Ai;
    }
    Ok(setup.checked(game)?)
}

pub(crate) fn open_save(bytes: &[u8]) -> Outcome<Ending> {
    Ok(Reader::open(bytes).and_then(Ending::read).map_err(|error| format!("the save cannot be read: {error}"))?)
}

pub(crate) fn resumption(options: &Value, save: &[u8]) -> Outcome<Opening> {
    let (ending, mut seats) = (open_save(save)?, SavedSeats::default());
    seats.open = field(options, "openSeats")?.unwrap_or(false);
    for (seat, password) in map(options, "seatPasswords")? {
        seats
            .passwords
            .insert(Seat(seat.parse().map_err(|_| format!("seatPasswords: {seat:?} is no seat"))?), password);
    }
    let mut saved = ending.header().settings.clone();
    // Whoever has the save knows all of its secrets.
    saved.thin_only = false;
    let settings = settings(options, saved)?;
    if settings.thin_only {
        return Err("a room that opens with a save cannot be thin-only".into());
    }
    Ok(Opening::Save(Box::new(ending), settings, seats))
}

pub(crate) fn text(options: &Value, name: &str) -> Outcome<String> {
    read(name, &options[name])
}

/// The token and the session, which `js/worker.js` fills in.
pub(crate) fn identity(options: &Value) -> Outcome<(Token, u64)> {
    let token = text(options, "token")?.parse().map_err(|_| "a token has 64 hex digits")?;
    Ok((token, read("session", &options["session"])?))
}

/// The most turns to run ahead, and the input delay.
pub(crate) fn prediction(options: &Value) -> Outcome<(u16, Delay)> {
    let window = match options["predict"].as_bool() {
        Some(on) => u16::from(on) * PREDICT,
        None => field(options, "predict")?.unwrap_or(0),
    };
    Ok((window, parsed(options, "inputDelay")?.unwrap_or(Delay::Turns(if window > 0 { 0 } else { 2 }))))
}

/// All of the client's configuration but its assets and any save.
pub(crate) fn config(options: &Value, id: GameId, game: &Description) -> Outcome<ClientConfig> {
    let relay = text(options, "relay")?;
    let relay = relay.strip_prefix("http").map_or(relay.clone(), |rest| format!("ws{rest}"));
    let mut config = ClientConfig::new(relay.trim_end_matches('/'), &text(options, "room")?, id, [0; 40]);
    (config.token, config.session) = identity(options)?;
    config.name = field(options, "name")?.unwrap_or(config.name);
    config.platform = Platform { name: text(options, "platform")?, module: true };
    config.record = field(options, "record")?.unwrap_or(false);
    (config.predict, config.input_delay) = prediction(options)?;
    config.last_turn = field(options, "lastTurn")?;
    config.reconnect_for =
        millis(options, "reconnectFor")?.map_or(RECONNECT_FOR, |time| Duration::from_millis(time.into()));
    config.wish.observe = field(options, "observe")?.unwrap_or(false);
    config.wish.seat = field(options, "seat")?;
    config.wish.options = map(options, "options")?;
    config.wish.unready = field(options, "unready")?.unwrap_or(false);
    config.wish.password = field(options, "password")?;
    config.wish.seat_password = field(options, "seatPassword")?;
    config.wish.ticket = field(options, "ticket")?;
    if let Some(create) = given(options, "create") {
        config.opening = Opening::Lobby(setup(create, game)?, settings(create, Settings::default())?);
    }
    Ok(config)
}

/// A control, from its name and named arguments.
pub(crate) fn control(arguments: &Value) -> Outcome<Control> {
    let name = arguments["name"].as_str().unwrap_or_default();
    let (seat, on) = (|| read("seat", &arguments["seat"]), || read(name, &arguments["on"]));
    let rate = || Outcome::Ok(micros(arguments, "rate")?.ok_or("the rate must be a number")?);
    Ok(match name {
        "ready" => Control::Ready(on()?),
        "choose" => Control::Choose(map(arguments, "options")?),
        "setAi" => Control::SetAi(seat()?, on()?),
        "begin" => Control::Begin,
        "kick" => Control::Kick(seat()?),
        "pause" => Control::Pause(on()?),
        "speed" => Control::Speed(rate()?),
        "cap" => Control::Cap(rate()?),
        _ => return Err(format!("there is no control \"{name}\"").into()),
    })
}
