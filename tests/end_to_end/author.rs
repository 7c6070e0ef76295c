//! An author's commands on a crate outside the checkout. The ways to install, the tutorial and the pages have their own
//! tests in `tests/install` and `tests/browser`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::json;
use tempfile::TempDir;

use crate::support::*;

/// A new game. Each has its own name, as they share a folder to build in.
struct Project(PathBuf, #[expect(dead_code, reason = "it removes the folder")] TempDir);

impl Project {
    fn new(name: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("with a space/games").join(name);
        phalanx("new").arg(&folder).finish().ok();
        Self(folder, scratch)
    }

    fn phalanx(&self, words: &str) -> Command {
        let mut command = phalanx(words);
        command.current_dir(&self.0).env("CARGO_TARGET_DIR", root().join("target/authors"));
        command
    }

    fn write(&self, file: &str, text: &str) {
        fs::write(self.0.join(file), text).unwrap();
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.join(file)).unwrap();
        assert!(text.contains(old), "{old:?} is not in {file}");
        self.write(file, &text.replacen(old, new, 1));
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn new_refuses_what_would_not_build_and_overwrites_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let new = |words: &str| phalanx(&format!("new {words}")).current_dir(&scratch).finish();
    for (words, cause) in [
        ("2048", "begins with a letter"),
        ("spiel-ä", "cannot be a game's name"),
        ("game --name ../up", "cannot be a game's name"),
        ("match", "its own use for the name"),
        ("phalanx-core", "its own use for the name"),
        ("skirmish", "a built-in game"),
        ("game --engine-source .", "holds no Phalanx source"),
        ("game --engine-source git@example.org:p", "ssh://"),
    ] {
        new(words).fails_with(cause);
    }
    assert_eq!(names_in(scratch.path()), [""; 0]);

    fs::create_dir_all(scratch.path().join("2048/.git")).unwrap();
    new("2048 --name Tiles_2 --engine-source https://example.org/p#0a1b").ok();
    let read = |file: &str| fs::read_to_string(scratch.path().join("2048").join(file)).unwrap();
    assert!(read("Cargo.toml").contains(r#"phalanx-core = { git = "https://example.org/p", rev = "0a1b" }"#));
    assert!(read(".github/workflows/ci.yml").contains("PHALANX_REV: \"0a1b\""));
    assert!(read("tests/determinism.rs").contains("tiles_2::Chase") && read("src/lib.rs").contains("= \"Tiles_2\";"));
    new("2048 --name other").fails_with("is no empty folder");
    assert!(read("Cargo.toml").contains("Tiles_2"));
}

#[test]
fn a_relay_follows_each_build_and_keeps_what_old_matches_need() {
    let project = Project::new("followed");
    project.write("level.bin", "first");
    project.write("web/old.txt", "old");
    project.edit("phalanx.toml", "packs = []", "packs = ['level.bin']");
    project.edit("phalanx.toml", "seats = 2", "seats = 1");
    let first = project.phalanx("build --json").finish().json();
    let dist = project.0.join("dist");
    let relay = Relay::with(|serve| serve.args(["--watch-every", "20ms", "--games"]).arg(&dist));
    let listing =
        || relay.get_json("/games.json").as_array().unwrap().iter().find(|it| it["name"] == "followed").cloned();
    let before = listing().unwrap();
    assert_eq!((&before["module"], &before["title"]), (&first["digest"], &json!("Followed")));
    assert_eq!((&before["packs"][0]["name"], &before["settings"]["rate"]), (&json!("level.bin"), &json!(60.0)));
    assert_eq!(relay.get("/games/followed/old.txt"), (200, b"old".to_vec()));
    let (status, constants) = relay.get("/games/followed/constants.js");
    assert!(status == 200 && constants.ends_with(b"export const SIDE = 32;\n"));
    // One seat and the pack come from the manifest.
    let bot =
        format!("bot {} --game dist/followed.wasm --room a --turns 5 --record a.phx --save save.phx", relay.url());
    project.phalanx(&bot).finish().ok();

    fs::remove_file(project.0.join("web/old.txt")).unwrap();
    project.write("dist/games/followed/mine.txt", "not the build's");
    assert_eq!(project.phalanx("build --json").finish().json(), first);
    eventually("the page is gone", || (relay.get("/games/followed/old.txt").0 == 404).then_some(()));

    assert!(dist.join("games/followed/mine.txt").exists());

    project.write("level.bin", "second");
    project.edit("src/lib.rs", "ratio(1, 4)", "ratio(1, 5)");
    let second = project.phalanx("build --json").finish().json();
    let after = eventually("the module is new", || listing().filter(|it| it["module"] == second["digest"]));
    assert!(second["digest"] != first["digest"] && after["packs"] != before["packs"]);
    assert_eq!([names_in(&dist.join("modules")).len(), names_in(&dist.join("packs")).len()], [2, 2]);
    project.phalanx("migrate save.phx --game . --save moved.phx").finish().ok();
    project.phalanx("run . --load moved.phx --turns 1 --pack level.bin").finish().ok();
    let module = format!("dist/modules/{}.wasm", first["digest"].as_str().unwrap());
    project.write("level.bin", "first");
    project.phalanx(&format!("replay a.phx --game {module} --pack level.bin")).finish().ok();

    let card = fs::read_to_string(dist.join("games/followed/game.json")).unwrap();
    project.write("dist/games/followed/game.json", &card.replace("\"format\": 1", "\"format\": 2"));
    project.phalanx("run dist/followed.wasm --turns 1").finish().fails_with("format version 2, and this build reads 1");
}

#[test]
fn slips_in_a_project_are_named() {
    let project = Project::new("slipped");
    for (manifest, cause) in [
        ("titel = 'x'", "phalanx.toml:1"),
        ("\n[settings]\nrate = -1", "the rate must be"),
        ("[settings]\npatience = 'some'", "patience"),
        ("predict = 999", "predict: must be from 0"),
        ("seats = 0", "seats: 1 to"),
        ("rules.gold = 3", "it has no rules"),
        ("packs = ['gone.bin']", "gone.bin"),
    ] {
        project.write("phalanx.toml", manifest);
        project.phalanx("build").finish().fails_with(cause);
    }
    project.write("phalanx.toml", "\u{feff}title = 'Zażółć'\r\n");
    project.phalanx("build --out web/site").finish().fails_with("lies among the game's pages");
    project.phalanx("build --out ../..").finish().fails_with("written over the crate");
    project.phalanx("build web").finish().fails_with("web is no game's crate");
    project.phalanx("dev web").finish().fails_with("web is no game's crate");
    project.write("web/constants.js", "");
    project.phalanx("build").finish().fails_with("has the name of the page that holds `Game::constants`");
    assert!(!project.0.join("dist").exists());

    project.edit("src/lib.rs", "export_game!(Chase);", "");
    project.phalanx("build").finish().fails_with("export_game!");
    project.edit("src/lib.rs", "pub score: u32", "pub score: f32");
    let failed = project.phalanx("build").finish();
    assert!(failed.code == Some(2) && failed.err.contains("Fix32"), "{failed:#?}");
}

#[test]
fn check_runs_its_trials_in_the_native_builds() {
    let project = Project::new("natively");
    let check = |flags: &str| {
        let finished = project.phalanx(&format!("check --turns 30 --json {flags}")).finish();
        let report = finished.json();
        let builds = report["builds"].as_array().unwrap().iter().map(|it| format!("{} {}", it["target"], it["result"]));
        (finished.code, Vec::from_iter(builds).join(", ").replace('"', ""), report["finding"]["cause"].clone())
    };
    assert_eq!(check(""), (Some(0), "x86_64-release passes, aarch64 passes".into(), json!(null)));

    let step = "fn step(&mut self, turn: &mut Turn<Seat>) {";
    let wide = "self.dots.score[0] += size_of::<usize>() as u32;";
    project.edit("src/lib.rs", step, &format!("{step} {wide}"));
    assert_eq!(check("--targets wasmtime,aarch64"), (Some(1), "aarch64 differs".into(), json!(null)));

    let counter =
        "#[cfg(target_arch = \"aarch64\")] { use std::sync::atomic::*; static N: AtomicU32 = AtomicU32::new(0);
        self.dots.score[0] += N.fetch_add(1, Ordering::Relaxed); }";
    project.edit("src/lib.rs", wide, counter);
    assert_eq!(check(""), (Some(1), "x86_64-release passes, aarch64 fails".into(), json!("static")));

    project.phalanx("check --targets firefox").finish().fails_with("`verify` does");
    let without_source = phalanx("check --turns 30 --targets aarch64").arg(faulty_module()).finish();
    assert!(without_source.code == Some(2) && without_source.out.contains("not run: it needs the source"));
}

#[test]
fn a_simulation_on_hecs_is_verified_and_played_through_the_trait_alone() {
    let verified =
        phalanx("verify examples/hecs --turns 60 --json --targets x86_64-release,aarch64,wasmtime,jsc").finish();
    assert_eq!(verified.code, Some(0), "{verified:#?}");
    assert!(verified.json()["commands"].as_u64() > Some(10));
    phalanx("check examples/hecs --turns 60 --targets wasmtime").finish().ok();

    let relay = Relay::with(|serve| serve.arg("--referee"));
    let bot = || relay.bot("--game examples/hecs --room field --rate 0 --turns 100 --prints").start();
    let [first, second] = finish_all([bot(), bot()]).map(Finished::ok);
    assert!(first == second && first.lines().count() == 100, "{first}\n{second}");
}

#[test]
fn each_shell_gets_completions() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(phalanx(&format!("completions {shell}")).finish().ok().contains("engine-source"), "{shell}");
    }
}
