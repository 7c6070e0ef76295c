//! A pack's canonical bytes. Each meaning has one encoding and no other is read, so a digest names a meaning.

use alloc::{format, string::String, vec::Vec};

use super::{Key, Mistake};
use crate::{
    Portable, Reader,
    limits::{MAX_ASSET_NAME_BYTES, MAX_NUMBER_DIGITS, MAX_PACK_DATA_BYTES, MAX_PACK_DEPTH},
};

const MAGIC: &[u8; 7] = b"PHXPACK";
const VERSION: u8 = 1;
/// The index of [`Content::Data`], which is the byte after the version.
const DATA_TAG: u8 = 0;

/// The keys and values of a table, in the order of the keys' bytes.
pub type Entries = Vec<(String, Item)>;

/// What one pack holds.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Content {
    /// Values to lay over the game's [`Data`](super::Data).
    Data(Entries),
    /// Bytes that only the game understands.
    Asset {
        /// The file's name, without its folder.
        name: String,
        /// The file.
        bytes: Vec<u8>,
    },
}

/// One value of a data pack.
#[derive(Clone, Debug, PartialEq, Eq, Portable)]
#[non_exhaustive]
pub enum Item {
    /// True or false.
    Bool(bool),
    /// An exact decimal in its shortest plain form, such as `-0.5` or `1200`.
    Number(String),
    /// A string.
    Text(String),
    /// An array.
    List(Vec<Item>),
    /// A table.
    Table(Entries),
}

impl Content {
    /// The bytes that [`Simulation::use_packs`](crate::Simulation::use_packs) takes, and that the digest is of.
    pub fn to_pack(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        out.push(VERSION);
        self.encode(&mut out);
        out
    }

    /// Reads a pack, adding its size to `data_bytes` if it is data.
    pub(super) fn read(pack: &[u8], data_bytes: &mut usize) -> Result<Self, Mistake> {
        let top = Key::default();
        let damaged = |error| top.mistake(format_args!("it is damaged: {error}"));
        let mut input = Reader::new(pack.strip_prefix(MAGIC).ok_or_else(|| top.mistake("it is no pack"))?);
        let version: u8 = input.read().map_err(damaged)?;
        if version != VERSION {
            return Err(top.mistake(format_args!("it has format version {version}, and this engine reads {VERSION}")));
        }
        if input.rest().first() == Some(&DATA_TAG) {
            *data_bytes += pack.len();
            if *data_bytes > MAX_PACK_DATA_BYTES {
                return Err(top.mistake(format_args!("the data packs pass {MAX_PACK_DATA_BYTES} bytes in all")));
            }
        }
        let content = Self::from_bytes(input.rest()).map_err(damaged)?;
        match &content {
            Self::Data(entries) => check_table(entries, 1).map_err(|problem| top.mistake(problem))?,
            Self::Asset { name, .. } if is_file_name(name) => {}
            Self::Asset { .. } => {
                return Err(top.mistake(format_args!(
                    "an asset's name has 1 to {MAX_ASSET_NAME_BYTES} bytes, and no slash or control character"
                )));
            }
        }
        Ok(content)
    }
}

fn is_file_name(name: &str) -> bool {
    (1..=MAX_ASSET_NAME_BYTES).contains(&name.len())
        && !matches!(name, "." | "..")
        && !name.contains(|c: char| c.is_control() || c == '/' || c == '\\')
}

fn check_table(entries: &Entries, depth: usize) -> Result<(), String> {
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        return Err("it is damaged: keys are out of order or repeated".into());
    }
    entries.iter().try_for_each(|(_, item)| check_item(item, depth))
}

fn check_item(item: &Item, depth: usize) -> Result<(), String> {
    match item {
        _ if depth > MAX_PACK_DEPTH => Err(format!("values nest more than {MAX_PACK_DEPTH} deep")),
        Item::Number(text) if !is_canonical(text) => Err("it is damaged: a number is not in its shortest form".into()),
        Item::List(items) => items.iter().try_for_each(|item| check_item(item, depth + 1)),
        Item::Table(entries) => check_table(entries, depth + 1),
        _ => Ok(()),
    }
}

pub(super) fn is_canonical(number: &str) -> bool {
    let size = number.strip_prefix('-').unwrap_or(number);
    let (whole, fraction) = size.split_once('.').unwrap_or((size, ""));
    number != "-0"
        && whole.len() + fraction.len() <= MAX_NUMBER_DIGITS
        && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit())
        && (whole == "0" || !whole.is_empty() && !whole.starts_with('0'))
        && !size.ends_with('.')
        && !fraction.ends_with('0')
}

pub(super) fn find<'a>(entries: &'a Entries, key: &str) -> Option<&'a Item> {
    entries.binary_search_by(|entry| entry.0.as_str().cmp(key)).ok().map(|index| &entries[index].1)
}

impl Item {
    /// How many of a key's steps lead somewhere in this value.
    pub(super) fn reach(&self, steps: &[String]) -> usize {
        let next = steps.first().and_then(|step| match self {
            Self::Table(entries) => find(entries, step),
            Self::List(items) => items.get(step.parse::<usize>().ok()?),
            _ => None,
        });
        next.map_or(0, |item| 1 + item.reach(&steps[1..]))
    }

    /// The mistake of finding this value in place of another kind.
    pub(super) fn unexpected(&self, wanted: impl core::fmt::Display, at: &Key) -> Mistake {
        /// Enough of a string to know it by.
        const SHOWN: usize = 40;
        let found = match self {
            Self::Bool(value) => format!("{value}"),
            Self::Number(text) => text.clone(),
            Self::Text(text) => format!("the string {:?}", String::from_iter(text.chars().take(SHOWN))),
            Self::List(items) => format!("an array of {}", items.len()),
            Self::Table(_) => "a table".into(),
        };
        at.mistake(format_args!("expected {wanted}, found {found}"))
    }
}
