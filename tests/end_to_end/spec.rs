//! The docs suffice to read a save: a script in another language, written from them, recomputes its print.

use std::{
    collections::BTreeSet,
    path::Path,
    process::{Command, Stdio},
};

use crate::support::*;

fn reprint(save: &Path) -> Finished {
    let mut node = Command::new("node");
    node.arg(root().join("tests/vectors/reprint.mjs")).arg(save).stdout(Stdio::piped()).stderr(Stdio::piped()).finish()
}

#[test]
fn a_script_written_from_the_docs_recomputes_the_print_of_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let (save, replay) = (folder.path().join("save.phx"), folder.path().join("replay.phx"));
    let mut kinds = BTreeSet::new();
    let mut agrees = |command: &mut Command| {
        let (ours, theirs) = (command.arg(&save).arg("--json").finish().json(), reprint(&save).json());
        assert_eq!((&theirs["turn"], &theirs["print"]), (&ours["turn"], &ours["print"]), "{theirs}");
        let filled = theirs["parts"].as_array().unwrap()[1..].iter().filter(|part| part["rows"] != 0);
        kinds.extend(filled.map(|part| part["kind"].as_str().unwrap().to_owned()));
    };
    for game in ["minimal", "skirmish --seats 4", "realms --rule pops=40000 --rule locations=600 --rule countries=12"] {
        agrees(&mut phalanx(&format!("run {game} --turns 150 --save")));
    }
    // Its map has ids for keys, and maps for values.
    agrees(phalanx("run --turns 5 --record").arg(&replay).arg(flawed_module()).arg("--save"));
    assert_eq!(Vec::from_iter(kinds), ["grid", "map", "table", "value"]);
    assert!(reprint(&replay).err.contains("it is no save"));
}
