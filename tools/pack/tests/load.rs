//! Files in; canonical bytes, a game's data or one message out.

use std::{collections::BTreeMap, fs, path::MAIN_SEPARATOR};

use phalanx_core::{
    pack::{Content, Data, Intake, Item, Key, Mistake},
    *,
};
use phalanx_pack::{MAX_TOML_BYTES, Pack, load};

#[derive(Clone, Debug, PartialEq, Portable)]
enum Weapon {
    Claw,
    Bow { range: Fix32, arrows: u8 },
}

#[derive(Clone, Debug, PartialEq, Portable)]
struct Beast {
    hp: u8,
    weapon: Weapon,
    lair: Option<Vec2>,
}

#[derive(Clone, Debug, PartialEq, Portable)]
struct Zoo {
    open: bool,
    motto: String,
    price: Fix64,
    gate: Angle,
    seed: u64,
    hours: [u16; 2],
    tolls: Vec<Fix32>,
    beasts: BTreeMap<String, Beast>,
}

impl Default for Zoo {
    fn default() -> Self {
        let elf = Beast { hp: 5, weapon: Weapon::Bow { range: Fix32::int(6), arrows: 9 }, lair: Some(Vec2::int(1, 2)) };
        let (motto, tolls, beasts) = ("roar".into(), vec![Fix32::ONE; 3], [("elf".into(), elf)].into());
        Self {
            open: false,
            motto,
            price: Fix64::ONE,
            gate: Angle::from_bits(9),
            seed: 300,
            hours: [9, 17],
            tolls,
            beasts,
        }
    }
}

impl Data for Zoo {
    fn check(&self, at: &Key) -> Result<(), Mistake> {
        self.beasts.iter().try_for_each(|(name, beast)| at.join("beasts").join(name).range("hp", beast.hp, 1..=99))
    }
}

#[derive(World)]
struct Visit {
    zoo: Value<Zoo>,
    map: Value<Vec<u8>>,
}

impl Game for Visit {
    const NAME: &str = "visit";
    type Command = ();
    type Event = ();

    fn packs(intake: &mut Intake) {
        intake.data::<Zoo>();
    }

    fn start(setup: &Setup) -> Result<Self, SetupError> {
        let (zoo, map) = (setup.packs().data::<Zoo>(), setup.packs().asset("zoo.map").unwrap_or_default());
        Ok(Self { zoo: Value::new(zoo.clone()), map: Value::new(map.into()) })
    }

    fn command(&mut self, _: Seat, (): (), _: &mut Turn) -> Result<(), Refusal> {
        Ok(())
    }

    fn step(&mut self, _: &mut Turn) {}
}

/// Loads files from a folder of their own, which is left out of the message.
fn visit(files: &[(&str, &[u8])]) -> Result<(Vec<Pack>, Engine<Visit>), String> {
    let (folder, mut engine) = (tempfile::tempdir().unwrap(), Engine::new());
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.path().join(name)).collect();
    paths.iter().zip(files).for_each(|(path, (_, bytes))| fs::write(path, bytes).unwrap());
    let prefix = format!("{}{MAIN_SEPARATOR}", folder.path().display());
    let packs = load(&paths, &mut engine).map_err(|error| error.to_string().replace(&prefix, ""))?;
    engine.start(&Setup::new(1, 1)).unwrap();
    Ok((packs, engine))
}

fn bytes(text: impl AsRef<[u8]>) -> Vec<u8> {
    visit(&[("a.toml", text.as_ref())]).unwrap().0.remove(0).bytes
}

fn zoo(text: &str) -> Zoo {
    Zoo::clone(&visit(&[("a.toml", text.as_bytes())]).unwrap().1.world().unwrap().zoo)
}

#[track_caller]
fn refused(text: impl AsRef<[u8]>, start: &str) {
    let message = visit(&[("a.toml", text.as_ref())]).err().expect("the pack should be refused");
    assert!(message.starts_with(start), "{message:?} does not start with {start:?}");
}

#[test]
fn later_packs_change_keys_and_add_records() {
    let first = "open = true\ngate = 90\ntolls = [0.5]\nhours.1 = 20\n[beasts.bear]\nhp = 50\nweapon = 'Claw'";
    let second = "[beasts]\nbear.hp = 60\nelf = { weapon.Bow.arrows = 3, lair.y = -4 }";
    let files = [("a.toml", first.as_bytes()), ("zoo.map", b"\r\n\xff"), ("B.TOML", second.as_bytes())];
    let (packs, engine) = visit(&files).unwrap();
    let elf = Beast { hp: 5, weapon: Weapon::Bow { range: Fix32::int(6), arrows: 3 }, lair: Some(Vec2::int(1, -4)) };
    let beasts = [("bear".into(), Beast { hp: 60, weapon: Weapon::Claw, lair: None }), ("elf".into(), elf)].into();
    let (gate, tolls) = (Angle::from_bits(1 << 14), vec![Fix32::ratio(1, 2)]);
    let world = engine.world().unwrap();
    assert_eq!(*world.zoo, Zoo { open: true, gate, tolls, hours: [9, 20], beasts, ..Zoo::default() });
    assert_eq!(*world.map, b"\r\n\xff");
    assert!(packs.iter().map(|pack| &pack.name).eq(["a.toml", "zoo.map", "B.TOML"]));
    assert_eq!(zoo("# nothing"), Zoo::default());
}

#[test]
fn the_canonical_form_is_the_documented_one() {
    assert_eq!(bytes("price = 1.50\nopen = true"), b"PHXPACK\x01\x00\x02\x04open\x00\x01\x05price\x01\x031.5");
    assert_eq!(visit(&[("m.bin", b"hi")]).unwrap().0[0].bytes, b"PHXPACK\x01\x01\x05m.bin\x02hi");
}

#[test]
fn spelling_does_not_change_the_bytes() {
    let plain = "motto = \"\"\"\na\nb\"\"\"\nprice = 1.5\nseed = 1000\n[beasts.elf]\nhp = 7\nlair = { x = 0, y = 2 }\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| Vec::from_iter(format!("\u{feff}{plain}").encode_utf16().flat_map(unit));
    let spellings: [Vec<u8>; 7] = [
        plain.replace('\n', "\r\n").into(),
        plain.replace("\"\"\"", "'''").replace('\n', "\r\n").into(),
        format!("\u{feff}# A comment\n\n{}", plain.replace(" = ", "\t=")).into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        "seed = 1_000.0\nbeasts.elf = { lair.y = 2, hp = 0x07, lair.x = -0.0 }\nprice = 1.50\nmotto = \"a\\nb\"".into(),
        "'seed' = 1e3\nprice = +15E-1\nmotto = \"a\\u000ab\"\n[beasts.elf.lair]\ny = 0b10\nx = 0\n[beasts.elf]\nhp = 7"
            .into(),
    ];
    for spelling in spellings {
        assert_eq!(bytes(&spelling), bytes(plain), "{}", String::from_utf8_lossy(&spelling));
    }
    assert_ne!(bytes(plain.replace("1.5", "1.500000000000000000001")), bytes(plain));
    assert_ne!(bytes(r#"motto = "a\r\nb""#), bytes(r#"motto = "a\nb""#));
}

#[test]
fn decimals_are_exact() {
    // A float has too few bits for the first, and would round the second down as a tie.
    assert_eq!(zoo("price = 2_000_000_000.000_000_000_2").price.to_bits(), (2_000_000_000 << 32) + 1);
    assert_eq!(zoo("tolls = [1.00000762939453125000000001]").tolls[0].to_bits(), 65_537);
    assert_eq!(zoo("tolls = [1.00000762939453125]").tolls[0].to_bits(), 65_536);
    assert_eq!(zoo("seed = 18446744073709551615").seed, u64::MAX);
    for (source, plain) in [("-1.25e-3", "-0.00125"), ("0.0120e2", "1.2"), ("12.5e0_2", "1250"), ("0e99999999999", "0")]
    {
        let expected = Content::Data(vec![("price".into(), Item::Number(plain.into()))]);
        assert_eq!(bytes(format!("price = {source}")), expected.to_pack(), "{source}");
    }
}

#[test]
fn a_mistake_names_file_line_and_key() {
    let keys = "there is no such key; the keys here are hp, weapon, lair";
    refused("\u{feff}\r\n[beasts.elf]\r\nhpp = 1", &format!("a.toml:3: beasts.elf.hpp: {keys}"));
    refused("\n[beast.elf]\nhp = 1", "a.toml:2: beast: there is no such key; the keys here are open, motto,");
    refused("hours.2 = 1", "a.toml:1: hours.2: there is no such key; the keys here are 0 to 1");
    refused("hours = [1]", "a.toml:1: hours: expected an array of 2, found an array of 1");
    refused("tolls = [\n1,\n'2',\n]", "a.toml:3: tolls.1: expected a number from -32768 to below 32768, found the");
    refused("tolls = [32768]", "a.toml:1: tolls.0: expected a number from -32768");
    refused("open = 1", "a.toml:1: open: expected true or false, found 1");
    refused("\nbeasts.elf.hp = 256", "a.toml:2: beasts.elf.hp: expected a whole number from 0 to 255, found 256");
    refused("seed = 1.5", "a.toml:1: seed: expected a whole number");
    refused("beasts.elf.weapon = 'claw'", "a.toml:1: beasts.elf.weapon: expected one of Claw, Bow, found the string");
    let lacks = "this is new, so it needs all its keys, and it lacks hp, weapon";
    refused("[beasts.elf]\n\n[beasts.'sea cow']", &format!("a.toml:3: beasts.\"sea cow\": {lacks}"));
    refused("[beasts.elf]\n\nhp = 100", "a.toml:3: beasts.elf.hp: must be from 1 to 99, not 100");

    let files: [(_, &[u8]); 3] = [("m", b""), ("b.toml", b"\nbeasts.elf.hp = 0"), ("c.toml", b"beasts.elf.lair.x = 0")];
    assert_eq!(visit(&files).err().unwrap(), "b.toml:2: beasts.elf.hp: must be from 1 to 99, not 0");
}

#[test]
fn what_is_no_pack_is_refused_with_its_line() {
    for word in ["inf", "-inf", "nan", "+nan"] {
        refused(format!("\nprice = {word}"), &format!("a.toml:2: price: {word} is not a number that a pack can hold"));
    }
    for date in ["2020-01-02", "07:30:00"] {
        refused(format!("motto = {date}"), "a.toml:1: motto: a pack holds no dates or times");
    }
    for number in ["1e100", "1e-100", "1e99999999999"] {
        refused(format!("price = {number}"), "a.toml:1: price: this number has more than 100 digits");
    }
    refused("open = true\nprice = 1,5", "a.toml:2: `price = 1,5`: ");
    refused("open = true\nopen = false", "a.toml:2: `open = false`: duplicate key");
    refused(b"\nmotto = 'caf\xe9'", "a.toml:2: this line is not UTF-8");
    refused("\nmotto = '''a\r\r\nb'''", "a.toml:2: this line ends in a lone CR");
    let deep = format!("a.toml:1: tolls{}: values nest more than 16 deep", ".0".repeat(16));
    refused(format!("tolls = {}{}", "[".repeat(17), "]".repeat(17)), &deep);
    refused(format!("tolls = {}", "[".repeat(10_000)), "a.toml:1: `tolls = [[[");
    refused(vec![b' '; MAX_TOML_BYTES + 1], "a.toml: it is larger than");

    let folder = tempfile::tempdir().unwrap();
    let missing = load(&[folder.path().join("gone.toml")], &mut Engine::<Visit>::new()).unwrap_err().to_string();
    assert!(missing.contains("gone.toml: it cannot be read"), "{missing}");
}
