//! Carrying a save over to a patched game or other packs.
//!
//! The host does all that the two schemas decide, so that a module holds no more than its game's hook.

mod convert;
mod world;

use std::{collections::BTreeMap, fmt};

use phalanx_core::{
    Fault, Handover, Image, Leftover, Portable, Print, Setup, Simulation,
    schema::{Description, Shape},
};
use phalanx_netcode::{
    Command, Entry, GameId, Ledger,
    file::{Snapshot, Timeline, write_save},
};
use serde_json::{Value, json};

use self::convert::Converter;
use super::{datum::Codec, text::harmless};
use crate::Error;

/// What stands for the commands that were given in a pause before the save, and are yet to be played.
const COMMANDS: &str = "$commands";

/// The match that is carried over.
#[derive(Clone, Copy)]
pub struct OldSave<'a> {
    /// Its file.
    pub file: &'a Timeline<'a>,
    /// A snapshot of one of the file's turns.
    pub world: &'a [u8],
    /// Its game, if the module is at hand. Without it, commands that were given in a pause cannot be read.
    pub game: Option<&'a Description>,
}

/// What happens to a part, column, field or rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Effect {
    /// It is new, and takes its default.
    Added,
    /// It is another kind of number now, with the same values.
    Converted,
    /// The new game has no such thing.
    Removed,
    /// Its new type has nothing in common with the old.
    OtherType,
    /// Its new type or range cannot hold the value.
    DoesNotFit,
    /// Keys that differed have become equal.
    SameKey,
    /// It cannot be read without the old module.
    Unreadable,
}

/// One line of what a migration does.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// What it happens to, such as `units.hp`, `units.order.Flee` or `$rules.gold`.
    pub path: String,
    /// What happens.
    pub effect: Effect,
    /// To how many values.
    pub values: u64,
    /// Whether the game's hook has taken care of those that had no place.
    pub settled: bool,
}

/// A match in its new game, before anybody has agreed to what that costs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migrated {
    /// The turn.
    pub turn: u64,
    /// The new world's print.
    pub print: Print,
    /// All that changed, in the order of the paths.
    pub changes: Vec<Change>,
    save: Vec<u8>,
}

impl Effect {
    fn drops(self) -> bool {
        !matches!(self, Self::Added | Self::Converted)
    }
}

impl Change {
    /// Whether values are lost.
    pub fn drops(&self) -> bool {
        self.effect.drops() && !self.settled
    }

    /// The change for scripts.
    pub fn to_json(&self) -> Value {
        let (effect, drops) = (format!("{:?}", self.effect), self.drops());
        json!({ "path": self.path, "effect": effect, "values": self.values, "handled": self.settled, "dropped": drops })
    }

    /// Whether it happens to what has this name, or to something within that.
    pub fn is_under(&self, name: &str) -> bool {
        self.path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, why) = match self.effect {
            Effect::Added => ("added", ""),
            Effect::Converted => ("converted", ""),
            Effect::Removed => ("dropped", ": the new game has no place for it"),
            Effect::OtherType => ("dropped", ": it has another type now"),
            Effect::DoesNotFit => ("dropped", ": out of the new range"),
            Effect::SameKey => ("dropped", ": their keys have become equal"),
            Effect::Unreadable => ("dropped", ": only the old module can read them"),
        };
        let (verb, why) = if self.settled { ("handled", ": by the game's hook") } else { (verb, why) };
        let (path, values) = (harmless(&self.path), self.values);
        write!(f, "{verb:9} {path} ({values} value{}){why}", if values == 1 { "" } else { "s" })
    }
}

impl Migrated {
    /// The new save, unless it lacks something that is not `allowed` to be dropped.
    pub fn save(&self, allowed: impl Fn(&Change) -> bool) -> Result<&[u8], Error> {
        let refused = self.changes.iter().filter(|change| change.drops() && !allowed(change));
        match Vec::from_iter(refused.map(|change| harmless(&change.path))) {
            paths if paths.is_empty() => Ok(&self.save),
            paths => Err(Error::Drops(paths.join(", "))),
        }
    }
}

/// Carries a match over to `new`, a simulation of the game `id` that has its packs. `rules` replace the save's.
pub fn migrate(
    old: OldSave<'_>,
    new: &mut dyn Simulation,
    id: &GameId,
    rules: &BTreeMap<String, i64>,
) -> Result<Migrated, Error> {
    let (image, game, mut header) = (Image::read(old.world)?, new.describe()?, old.file.header().clone());
    if image.layout.game != game.name {
        return Err(Fault::Snapshot(format!("it is of the game {:?}, not {:?}", image.layout.game, game.name)).into());
    }
    let mut handover = Handover { version: header.game.version.clone(), ..Handover::default() };
    let mut seen = BTreeMap::new();
    let setup = carry_setup(&image, &game, rules, &mut handover.leftovers, &mut seen)?;
    (header.game, header.setup.rules) = (id.clone(), setup.rules.clone());

    // A new match shows the new schema, and what the game starts its new values and grids with.
    new.start(&header.setup)?;
    let start = new.save(header.setup.first_turn - 1)?;
    let start = Image::read(&start)?;
    let layouts = [&image.layout, &start.layout];
    let mut converter =
        Converter::new(Codec::encoded(&image.layout.types), Codec::encoded(&start.layout.types), layouts);
    let mut draft = world::carry(&image, &start, &mut converter, &mut handover.leftovers)?;
    draft.pieces[0] = vec![vec![setup.to_bytes().into()]];
    handover.types.clone_from(&image.layout.types);
    let (turn, settled) = (image.turn, new.migrate(&draft.to_bytes(), &handover)?);
    seen.append(&mut converter.seen);

    // What the hook left must pass the checks that any save gets.
    let world = new.save(turn)?;
    let (print, ledger) = (new.load(&world).and_then(|turn| new.print(turn))?, old.file.ledger(turn)?);
    let open = if turn == old.file.last() { old.file.open_entries() } else { Vec::new() };
    let types = old.game.map_or(&[][..], |game| &game.types);
    let mut converter = Converter::new(Codec::encoded(types), Codec::encoded(&game.types), layouts);
    let open = carry_entries(open, &ledger, old.game, &game, &mut converter);

    let changes = seen.into_iter().chain(converter.seen).map(|((path, effect), values)| {
        let change = Change { path, effect, values, settled: false };
        Change { settled: effect.drops() && settled.iter().any(|name| change.is_under(name)), ..change }
    });
    let save = write_save(&header, Snapshot::pack(ledger, print, &world), open)?;
    Ok(Migrated { turn, print, changes: changes.collect(), save })
}

/// The world's own setup, with the rules of the new game.
fn carry_setup(
    image: &Image<'_>,
    game: &Description,
    given: &BTreeMap<String, i64>,
    leftovers: &mut Vec<Leftover>,
    seen: &mut BTreeMap<(String, Effect), u64>,
) -> Result<Setup, Error> {
    let piece = image.pieces.iter().flatten().flatten().next().map_or(&[][..], |piece| piece);
    let mut setup = Setup::from_bytes(piece).map_err(|problem| Error::Column("$match".into(), problem))?;
    let added = game.rules.iter().filter(|rule| !setup.rules.contains_key(&*rule.name));
    seen.extend(added.map(|rule| ((format!("$rules.{}", rule.name), Effect::Added), 1)));
    setup.rules.retain(|name, value| {
        let effect = match game.rules.iter().find(|rule| rule.name == *name) {
            Some(rule) if (rule.min..=rule.max).contains(value) || given.contains_key(name) => return true,
            Some(_) => Effect::DoesNotFit,
            None => Effect::Removed,
        };
        let name = format!("$rules.{name}");
        seen.insert((name.clone(), effect), 1);
        leftovers.push(Leftover { name, shape: Shape::I64, rows: value.to_bytes() });
        false
    });
    setup.rules.extend(given.clone());
    Ok(setup.checked(game).map_err(Fault::from)?)
}

/// The entries after the last turn, with their commands in the new game's form. One that would change is left out.
fn carry_entries(
    mut entries: Vec<Entry>,
    ledger: &Ledger,
    old: Option<&Description>,
    new: &Description,
    converter: &mut Converter<'_>,
) -> Vec<Entry> {
    let mut carry = |bytes: &[u8]| {
        let Some(old) = old else {
            converter.note(COMMANDS.into(), Effect::Unreadable, 1);
            return None;
        };
        // One that was malformed was refused, and so did nothing.
        let datum = Codec::encoded(&old.types).read(&old.command, bytes).ok()?;
        let (dropped, mut bytes) = (converter.dropped(), Vec::new());
        let datum = converter.convert(COMMANDS, [&old.command, &new.command], datum, None);
        if datum.and_then(|datum| Codec::encoded(&new.types).write(&new.command, &datum, &mut bytes)).is_err() {
            converter.note(COMMANDS.into(), Effect::OtherType, 1);
        }
        (converter.dropped() == dropped).then_some(bytes)
    };
    let mut accepted = Vec::from_iter(ledger.seats.iter().map(|seat| seat.accepted));
    for entry in &mut entries {
        if let Entry::Early(commands) = entry {
            let carried = commands.iter().filter_map(|command| {
                let (bytes, sequence) = (carry(&command.bytes)?, &mut accepted[command.seat.index()]);
                *sequence += 1;
                Some(Command { seat: command.seat, sequence: *sequence, bytes })
            });
            *commands = carried.collect();
        }
    }
    entries
}
