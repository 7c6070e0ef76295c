//! A game that only answers questions: the known-answer vectors of `answers.txt`, worked out on the target that runs it.
//!
//! Its query `answer` takes an operation and its arguments as text. Fixed-point numbers and angles go as their bits.

mod numbers;
mod sample;

use std::{
    collections::{BTreeMap, BTreeSet},
    str::FromStr,
};

use phalanx_core::*;

/// The game. Its world never changes.
#[derive(World, Default)]
pub struct Vectors {
    nothing: Value<()>,
}

impl Game for Vectors {
    const NAME: &str = "vectors";
    type Command = ();
    type Event = ();

    fn start(_: &Setup) -> Result<Self, SetupError> {
        Ok(Self::default())
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}

    fn queries(queries: &mut Queries<Self>) {
        queries.add("answer", |_, _, (operation, arguments): (String, Vec<String>)| {
            answer(&operation, Arguments(arguments.iter())).unwrap_or_else(|| "bad question".into())
        });
    }
}

export_game!(Vectors);

/// The most items that a question may ask for, so that none can exhaust the memory.
const MAX_ITEMS: usize = 1 << 16;

struct Arguments<'a>(std::slice::Iter<'a, String>);

impl Arguments<'_> {
    fn next<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    fn count(&mut self) -> Option<usize> {
        self.next().filter(|&count| count <= MAX_ITEMS)
    }
}

fn answer(operation: &str, mut arguments: Arguments<'_>) -> Option<String> {
    let (family, name) = operation.split_once('.')?;
    let family = match family {
        "fix32" => numbers::fix32,
        "fix64" => numbers::fix64,
        "vec2" => numbers::vec2,
        "angle" => numbers::angle,
        "dice" => dice,
        "date" => date,
        "print" => print,
        "decode" => decode,
        _ => return None,
    };
    family(name, &mut arguments).filter(|_| arguments.0.len() == 0)
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

fn dice(name: &str, given: &mut Arguments<'_>) -> Option<String> {
    let mut rolls = Dice::new(given.next()?, given.next()?, &given.next::<String>()?).of(given.next::<u64>()?);
    Some(match name {
        "word" => format!("{:016x}", rolls.skip(given.next()?).word()),
        "below" => list([given.next()?; 4].map(|end| rolls.below(end))),
        "between" => list([(given.next()?, given.next()?); 4].map(|(low, high)| rolls.between(low, high))),
        "shuffle" => {
            let mut items: Vec<_> = (0..given.count()?).collect();
            rolls.shuffle(&mut items);
            list(items)
        }
        _ => return None,
    })
}

fn date(name: &str, given: &mut Arguments<'_>) -> Option<String> {
    let (year, month, day) = (given.next()?, given.next()?, given.next()?);
    Some(match (name, Date::new(year, month, day)) {
        ("new", None) => "none".into(),
        ("new", Some(date)) => list([date.days_since(Date::default()), date.weekday().into()]),
        ("plus", Some(date)) => date.plus_days(given.next()?).to_string(),
        ("turn", Some(_)) => {
            let calendar = Calendar::new(year, month, day, given.next().filter(|&turns| turns > 0)?);
            calendar.date(given.next()?).to_string()
        }
        _ => return None,
    })
}

fn print(name: &str, given: &mut Arguments<'_>) -> Option<String> {
    match name {
        "bytes" => {
            let bytes: Vec<_> = (0..given.count()? as u32).map(|n| (n.wrapping_mul(0x9e37_79b1) >> 24) as u8).collect();
            Some(Print::of(&bytes).to_string())
        }
        "world" => sample::prints(given.count()?, given.next()?, given.count()?).ok().map(list),
        _ => None,
    }
}

#[derive(Portable)]
enum Chain {
    End,
    Link(Box<Chain>),
}

fn decode(name: &str, given: &mut Arguments<'_>) -> Option<String> {
    fn accepts<T: Portable>(bytes: &[u8]) -> bool {
        T::from_bytes(bytes).is_ok()
    }
    let accepts = match name {
        "bool" => accepts::<bool>,
        "u16" => accepts::<u16>,
        "u32" => accepts::<u32>,
        "u64" => accepts::<u64>,
        "bytes" => accepts::<Vec<u8>>,
        "text" => accepts::<String>,
        "option" => accepts::<Option<u8>>,
        "set" => accepts::<BTreeSet<i32>>,
        "map" => accepts::<BTreeMap<u16, bool>>,
        "chain" => accepts::<Chain>,
        _ => return None,
    };
    let hex: String = given.next()?;
    let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    Some(if accepts(&bytes.collect::<Option<Vec<_>>>()?) { "accepted" } else { "refused" }.into())
}
