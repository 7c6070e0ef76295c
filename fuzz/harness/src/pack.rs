//! Packs: their canonical bytes as they come from the network, and the TOML files that authors write.
//!
//! An input is a byte that picks the game and the form, and then one field for each pack.

use std::{fs, path::PathBuf};

use phalanx_core::{Engine, Fault, Simulation, pack::Content};

use crate::{
    Target, join, shown,
    specimen::{CLIMATE, Nest},
    split,
};

/// The target.
pub const TARGET: Target = Target { name: "pack", run, seeds };

/// The bit of the first byte that makes the packs TOML files.
const TOML: u8 = 0x80;
const MAX_FILES: usize = 3;

thread_local! {
    static FOLDER: tempfile::TempDir = tempfile::tempdir().expect("there is a temporary folder");
}

fn game(number: u8) -> Box<dyn Simulation> {
    match number % 4 {
        0 => Box::new(Engine::<skirmish::Skirmish>::new()),
        1 => Box::new(Engine::<realms::Realms>::new()),
        _ => Box::new(Engine::<Nest>::new()),
    }
}

fn files(texts: &[&[u8]]) -> Vec<PathBuf> {
    let file = |(index, text)| {
        let path = FOLDER.with(|folder| folder.path().join(format!("{index}.toml")));
        fs::write(&path, text).map(|()| path).expect("the folder can be written")
    };
    texts.iter().take(MAX_FILES).enumerate().map(file).collect()
}

fn run(input: &[u8]) -> bool {
    let Some((&mode, packs)) = input.split_first() else { return false };
    let (mut game, packs) = (game(mode), split(packs));
    if mode & TOML == 0 {
        return shown(game.use_packs(&Vec::from_iter(packs.into_iter().map(Vec::from)))).is_some();
    }
    let paths = files(&packs);
    if let Ok(pack) = phalanx_pack::read(&paths[0])
        && let Err(Fault::Pack(error)) = game.use_packs(&[pack.bytes])
    {
        assert!(!error.problem.starts_with("it is damaged"), "the loader's bytes are not canonical: {error}");
    }
    shown(phalanx_pack::load(&paths, &mut *game)).is_some()
}

fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        include_str!("../../../games/skirmish/packs/example.toml"),
        include_str!("../../../games/realms/packs/example.toml"),
        CLIMATE,
    ];
    let asset = Content::Asset { name: "island.map".into(), bytes: vec![1, 2, 3] }.to_pack();
    let forms = (0..).zip(texts).flat_map(|(game, text): (u8, _)| {
        let pack = phalanx_pack::read(&files(&[text.as_bytes()])[0]).expect("the example is sound").bytes;
        let utf16 = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        [
            [vec![game], join([pack.clone(), asset.clone(), pack])],
            [vec![game | TOML], text.into()],
            [vec![game | TOML], join([text.replace('\n', "\r\n").into(), utf16])],
        ]
    });
    forms.map(|parts| parts.concat()).collect()
}
