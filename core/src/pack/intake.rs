//! What a game takes from packs, and turning packs into it.

use alloc::{format, string::String, sync::Arc, vec::Vec};

use super::{AnyData, Asset, Content, Data, Item, Key, Mistake, PackError, Packs, overlay::Overlay};
use crate::{
    limits::{MAX_PACK_BYTES, MAX_PACKS},
    schema::{Description, Registry, Shape},
};

type AssetCheck = fn(&str, &[u8]) -> Result<(), String>;
type Parse = fn(&[u8]) -> Result<AnyData, String>;

/// What a game takes from packs. See [`Game::packs`](crate::Game::packs).
pub struct Intake {
    data: Option<DataType>,
    check_asset: AssetCheck,
    parsers: Vec<(&'static str, Parse)>,
}

/// A [`Data`] type, as far as the engine needs it.
struct DataType {
    shape: fn(&mut Registry) -> Shape,
    default: AnyData,
    encoded_default: Vec<u8>,
    decode: fn(&[u8]) -> Result<AnyData, Mistake>,
}

fn decode<D: Data>(bytes: &[u8]) -> Result<AnyData, Mistake> {
    let top = Key::default();
    let data = D::from_bytes(bytes).map_err(|error| top.mistake(format_args!("the game cannot read it: {error}")))?;
    data.check(&top)?;
    Ok(Arc::new(data))
}

impl Intake {
    /// Names the type that data packs are laid over. A game that names none refuses them.
    pub fn data<D: Data>(&mut self) {
        let default = D::default();
        let encoded_default = default.to_bytes();
        self.data =
            Some(DataType { shape: D::shape, default: Arc::new(default), encoded_default, decode: decode::<D> });
    }

    /// Names a type that reads the asset of its name.
    pub fn asset<A: Asset>(&mut self) {
        self.parsers.push((A::NAME, |bytes| Ok(Arc::new(A::parse(bytes)?))));
    }

    /// Sets a check on each asset's name and bytes. Without one, every asset is taken.
    pub fn assets(&mut self, check: fn(&str, &[u8]) -> Result<(), String>) {
        self.check_asset = check;
    }

    pub(crate) fn new() -> Self {
        Self { data: None, check_asset: |_, _| Ok(()), parsers: Vec::new() }
    }

    pub(crate) fn shape(&self, types: &mut Registry) -> Option<Shape> {
        self.data.as_ref().map(|data| (data.shape)(types))
    }

    /// What the game sees in a match without packs.
    pub(crate) fn defaults(&self) -> Packs {
        let parts = self.data.as_ref().map(|data| (data.default.clone(), Arc::new(data.encoded_default.clone())));
        let (data, encoded) = parts.unzip();
        Packs { data, encoded: encoded.unwrap_or_default(), ..Packs::default() }
    }

    pub(crate) fn read(&self, packs: &[Vec<u8>], game: &Description) -> Result<Packs, PackError> {
        let top = Key::default();
        let (mut result, mut laid, mut bytes, mut data_bytes) = (Packs::default(), Vec::new(), 0, 0);
        let mut encoded = self.data.as_ref().map(|data| data.encoded_default.clone()).unwrap_or_default();
        for (index, pack) in packs.iter().enumerate() {
            let here = |mistake: Mistake| mistake.in_pack(Some(index));
            let whole = |problem: String| here(top.mistake(problem));
            bytes += pack.len();
            if index >= MAX_PACKS || bytes > MAX_PACK_BYTES {
                return Err(whole(format!(
                    "a match takes at most {MAX_PACKS} packs, of {MAX_PACK_BYTES} bytes in all"
                )));
            }
            match Content::read(pack, &mut data_bytes).map_err(here)? {
                Content::Asset { name, bytes } => {
                    (self.check_asset)(&name, &bytes).map_err(whole)?;
                    for (_, parse) in self.parsers.iter().filter(|parser| parser.0 == name) {
                        result.parsed.push(parse(&bytes).map_err(whole)?);
                    }
                    result.assets.insert(name, Arc::new(bytes));
                }
                Content::Data(entries) => {
                    let shape =
                        game.data.as_ref().ok_or_else(|| whole(format!("{} takes no data packs", game.name)))?;
                    let table = Item::Table(entries);
                    encoded = Overlay::apply(&game.types, shape, &encoded, &table).map_err(here)?;
                    laid.push((index, table));
                }
            }
        }
        if let Some(data) = &self.data {
            result.data = Some((data.decode)(&encoded).map_err(|mistake| blame(mistake, &laid))?);
        }
        Ok(Packs { encoded: Arc::new(encoded), ..result })
    }
}

/// Finds the last pack that sets one of a mistake's keys or, failing that, the one that comes nearest.
fn blame(mut mistake: Mistake, packs: &[(usize, Item)]) -> PackError {
    let suspects = packs.iter().flat_map(|(pack, table)| {
        let rank = move |(which, key): (usize, &Key)| (key.0.len() - table.reach(&key.0), *pack, which);
        mistake.keys.iter().enumerate().map(rank)
    });
    let culprit = suspects.min_by_key(|&(unreached, pack, _)| (unreached, core::cmp::Reverse(pack)));
    mistake.keys.swap(0, culprit.map_or(0, |(.., which)| which));
    mistake.in_pack(culprit.map(|(_, pack, _)| pack))
}
