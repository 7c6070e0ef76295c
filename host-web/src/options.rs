//! A page's options and controls, as the client takes them. `js/api.js` documents their JSON.

use std::{collections::BTreeMap, fmt::Display, str::FromStr, time::Duration};

use phalanx_core::{
    Portable, Seat, Setup, json,
    schema::{Description, Registry},
};
use phalanx_netcode::{
    ClientConfig, GameId, Opening, Settings,
    file::{Ending, Reader},
    wire::{Control, SavedSeats},
};
use serde_json::Value;

use crate::Outcome;

/// A page has nobody to start it again, so it outlasts a relay's reboot or a change of network.
const RECONNECT_FOR: Duration = Duration::from_secs(600);

pub(crate) fn read<T: Portable>(name: &str, value: &Value) -> Outcome<T> {
    let mut registry = Registry::default();
    let shape = T::shape(&mut registry);
    Ok(T::from_bytes(&json::encode(registry.types(), &shape, value).map_err(|error| format!("{name}: {error}"))?)?)
}

fn given<'a>(options: &'a Value, name: &str) -> Option<&'a Value> {
    options.get(name).filter(|value| !value.is_null())
}

fn field<T: Portable>(options: &Value, name: &str) -> Outcome<Option<T>> {
    given(options, name).map(|value| read(name, value)).transpose()
}

/// A field that is written as on the command line.
fn parsed<T: FromStr<Err: Display>>(options: &Value, name: &str) -> Outcome<Option<T>> {
    let text = given(options, name).map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
    Ok(text.map(|text| text.parse().map_err(|error| format!("{name}: {error}"))).transpose()?)
}

fn map<T: Portable>(options: &Value, name: &str) -> Outcome<BTreeMap<String, T>> {
    let object = given(options, name).map(|value| value.as_object().ok_or(format!("{name}: expected an object")));
    object.transpose()?.into_iter().flatten().map(|(key, value)| Ok((key.clone(), read(key, value)?))).collect()
}

/// A rate in turns a second, as the length of a turn.
fn micros(options: &Value, name: &str) -> Outcome<Option<u32>> {
    Ok(parsed(options, name)?.map(Settings::micros_at).transpose()?)
}

/// A time in seconds, as milliseconds.
fn millis(options: &Value, name: &str) -> Outcome<Option<u32>> {
    let millis = |seconds| u32::try_from(Duration::try_from_secs_f64(seconds).ok()?.as_millis()).ok();
    let checked = |seconds| millis(seconds).ok_or(format!("{name}: {seconds} seconds is out of range"));
    Ok(parsed(options, name)?.map(checked).transpose()?)
}

fn settings(options: &Value, mut settings: Settings) -> Outcome<Settings> {
    settings.turn_micros = micros(options, "rate")?.unwrap_or(settings.turn_micros);
    settings.cap_micros = micros(options, "cap")?.unwrap_or(settings.cap_micros);
    settings.turn_based = field(options, "turnBased")?.unwrap_or(settings.turn_based);
    settings.patience = parsed(options, "patience")?.unwrap_or(settings.patience);
    settings.print_every = field(options, "printEvery")?.unwrap_or(settings.print_every);
    settings.pause = parsed(options, "pause")?.unwrap_or(settings.pause);
    settings.drop_millis = millis(options, "dropTime")?.unwrap_or(settings.drop_millis);
    settings.timeout_millis = millis(options, "timeout")?.unwrap_or(settings.timeout_millis);
    settings.drop_in = field(options, "dropIn")?.unwrap_or(settings.drop_in);
    settings.snapshot_every = field(options, "snapshotEvery")?.unwrap_or(settings.snapshot_every);
    settings.relays = field(options, "relays")?.unwrap_or(settings.relays);
    settings.check()?;
    Ok(settings)
}

fn lobby(options: &Value, game: &Description) -> Outcome<Opening> {
    let mut setup = Setup::new(field(options, "seed")?.unwrap_or(0), field(options, "seats")?.unwrap_or(2));
    setup.first_turn = field(options, "firstTurn")?.unwrap_or(setup.first_turn);
    setup.rules = map(options, "rules")?;
    Ok(Opening::Lobby(setup.checked(game)?, settings(options, Settings::default())?))
}

pub(crate) fn open_save(bytes: &[u8]) -> Outcome<Ending> {
    Ok(Reader::open(bytes).and_then(Ending::read).map_err(|error| format!("the save cannot be read: {error}"))?)
}

fn resumption(options: &Value, save: &[u8]) -> Outcome<Opening> {
    let (ending, mut seats) = (open_save(save)?, SavedSeats::default());
    seats.open = field(options, "openSeats")?.unwrap_or(false);
    for (seat, password) in map(options, "seatPasswords")? {
        seats
            .passwords
            .insert(Seat(seat.parse().map_err(|_| format!("seatPasswords: {seat:?} is no seat"))?), password);
    }
    let settings = settings(options, ending.header().settings.clone())?;
    Ok(Opening::Save(Box::new(ending), settings, seats))
}

/// All of the client's configuration but its assets.
pub(crate) fn config(options: &Value, id: GameId, game: &Description, save: Option<&[u8]>) -> Outcome<ClientConfig> {
    let text = |name| Outcome::Ok(field::<String>(options, name)?.ok_or(format!("the options lack `{name}`"))?);
    let mut config = ClientConfig::new(&text("relay")?, &text("room")?, id, [0; 40]);
    config.token = text("token")?.parse().map_err(|_| "a token has 64 hex digits")?;
    config.session = text("session")?.parse()?;
    config.name = field(options, "name")?.unwrap_or(config.name);
    config.input_delay = parsed(options, "inputDelay")?.unwrap_or(config.input_delay);
    config.last_turn = field(options, "lastTurn")?;
    config.reconnect_for =
        millis(options, "reconnectFor")?.map_or(RECONNECT_FOR, |time| Duration::from_millis(time.into()));
    config.wish.observe = field(options, "observe")?.unwrap_or(false);
    config.wish.seat = field(options, "seat")?;
    config.wish.options = map(options, "options")?;
    config.wish.unready = field(options, "unready")?.unwrap_or(false);
    config.wish.password = field(options, "password")?;
    config.wish.seat_password = field(options, "seatPassword")?;
    config.opening = match (save, given(options, "create")) {
        (Some(save), _) => resumption(&options["resume"], save)?,
        (None, Some(create)) => lobby(create, game)?,
        (None, None) => Opening::None,
    };
    Ok(config)
}

/// The parts of the world that frames carry; none for all.
pub(crate) fn watched(options: &Value) -> Outcome<Option<Vec<String>>> {
    field(options, "watch")
}

/// The control with this name, from its named arguments.
pub(crate) fn control(name: &str, arguments: &Value) -> Outcome<Control> {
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
        _ => return Err(format!("there is no control {name:?}").into()),
    })
}
