//! Files whose checksums hold, and whose content does not. Cuts and flipped bits are the reader's tests.

use farm::{new, old::Farm};
use phalanx_core::{
    Engine, Image, Portable, Simulation,
    schema::{Body, PartKind, Shape, Type},
};
use phalanx_inspect::files::{OldSave, Style, migrate};
use phalanx_netcode::file::{Error, Record, ReplayError, Snapshot, Timeline};

use crate::support::*;

#[test]
fn a_snapshot_changed_at_any_byte_never_panics_a_tool_nor_loads() {
    let mut author = Author::new();
    let (good, file) = (author.play(10).world.save(10).unwrap(), Timeline::read(author.bytes.clone()).unwrap());
    let (mut engine, id, mut refused) = (Engine::<new::Farm>::new(), id_of::<new::Farm>(), 0);
    for (at, mask) in (0..good.len()).flat_map(|at| [1, 0x80].map(|mask| (at, mask))) {
        let mut world = good.clone();
        world[at] ^= mask;
        assert!(author.world.load(&world).is_err(), "byte {at}");
        // These two read it by the schema that it carries, with no game to check it first.
        let dumps = [Style::Text, Style::Json].map(|style| dump(&world, &[], style).is_err());
        let migrated = migrate(OldSave { file: &file, world: &world, game: None }, &mut engine, &id, &[].into());
        refused += usize::from(dumps == [true; 2] && migrated.is_err());
    }
    assert!((1..2 * good.len()).contains(&refused));
}

#[test]
fn a_crafted_schema_cannot_make_a_few_bytes_into_a_vast_dump() {
    let good = Author::new().world.save(0).unwrap();
    // A map whose entries take one byte each, and bring a type of this body with them.
    let dumps = |body: Body, entries: usize| {
        let mut image = Image::read(&good).unwrap();
        image.layout.types = vec![Type { name: "Load".into(), body }];
        image.layout.parts.truncate(1);
        image.layout.parts[0].kind = PartKind::Map;
        image.layout.parts[0].columns[0].shape = Shape::Tuple(vec![Shape::U8, Shape::Named(0)]);
        image.pieces = vec![vec![vec![vec![0; entries].into()]]];
        dump(&image.to_bytes(), &[], Style::Text).map_err(|error| error.to_string())
    };
    let nothing = || Shape::Tuple(Vec::new());
    let empties = |count| Body::Struct(vec![("all".into(), Shape::Array(Box::new(nothing()), count))]);
    let field = |len| Body::Struct(vec![("n".repeat(len), nothing())]);
    let variant = |len| Body::Enum(vec![("n".repeat(len), Vec::new())]);
    for body in [empties(100), field(100), variant(100)] {
        assert!(dumps(body, 100).is_ok());
    }
    for body in [empties(10_000), field(100_000), variant(100_000)] {
        assert!(dumps(body, 100).is_err());
    }
}

#[test]
fn a_snapshot_that_claims_too_much_is_refused_with_the_limits() {
    let mut author = Author::new();
    let good = author.play(3).snapshot();
    for (stated, piece) in [(1_000_000_u64, vec![0_u8; 100]), (1 << 32, vec![0; 17 << 20])] {
        let packed = piece.len() as u64;
        let inflated =
            Snapshot::from_bytes(&(good.ledger.clone(), good.print, stated, vec![piece]).to_bytes()).unwrap();
        let error = author.write(Record::Rebase(inflated)).open().world(3).unwrap_err();
        assert!(error.to_string().contains("the limits are 255 to 1, and 4294967295 bytes"), "{error}");
        let expected = ReplayError::File(Error::Inflated { stated, packed });
        assert!(matches!(error, phalanx_inspect::Error::Replay(error) if error == expected));
    }
}

#[test]
fn a_world_that_compresses_as_well_as_any_can_is_within_the_limit() {
    let Snapshot { ledger, print, .. } = Author::new().snapshot();
    let zeros = vec![0; 4 << 20];
    assert!(Snapshot::pack(ledger, print, &zeros).unpack() == Ok(zeros));
}

#[test]
fn a_save_with_the_world_of_another_turn_or_game_is_refused() {
    let mut author = Author::new();
    let (earlier, Snapshot { ledger, print, .. }) = (author.play(2).world.save(2).unwrap(), author.play(3).snapshot());
    let patched = Author::<new::Farm>::with(phalanx_core::Setup::new(7, 2)).world.save(0).unwrap();
    for (world, why) in [(earlier, "it is of turn 2, not 3"), (patched, "from another version of the game")] {
        author.write(Record::Rebase(Snapshot::pack(ledger.clone(), print, &world)));
        let error = open::<Farm>(&author.bytes).world(3).unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}
