//! The flags and variables of `phalanx serve`, and its log.

use std::fs;

use serde_json::{Value, json};

use crate::{bot::Bot, support::*, web::*};

const ALONE: &str = "--game minimal --seats 1 --rate 0 --turns 5";

#[test]
fn variables_set_the_relay_and_a_flag_wins_over_them() {
    let variables = [
        ("PHALANX_SEATS", "1"),
        ("PHALANX_SHORTEST_TURN", "5ms"),
        ("PHALANX_ORIGIN", "https://a.example, https://b.example"),
        ("PHALANX_METRICS_FROM", "none"),
        ("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN),
        ("PHALANX_REFEREE", "0"),
        ("PHALANX_TRACE", "yes"),
        ("PHALANX_LISTEN", "not an address"),
    ];
    let relay = Relay::with(|serve| serve.envs(variables).args(["--seats", "3"]));
    let bot = |flags: &str| relay.bot(&format!("--game minimal --turns 3 {flags}")).finish();
    bot("--room a --seats 3 --ai-seats 2 --rate 200").ok();
    bot("--room b --seats 4 --ai-seats 3 --rate 200").fails_with("3 seats");
    bot("--room c --seats 1 --rate 1000").fails_with("no turns shorter than 5ms");
    assert!(relay.log().contains("received Join("));

    let web = relay.web();
    let page = |origin: &str| web.with("Origin", origin).get("/games.json").status;
    assert_eq!(["https://a.example", "https://b.example", "https://c.example"].map(page), [200, 200, 403]);
    assert_eq!((web.get("/metrics").status, web.admin().get("/metrics").status), (403, 200));
    assert_eq!(web.get("/relay.json").json(200), json!({ "referee": false, "tickets": "off" }));
}

/// Each flag of `serve --help`, with its default.
fn flags() -> Vec<(String, Option<String>)> {
    let mut help = phalanx("serve --help");
    let help = help.env("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN).env("PHALANX_TICKET_SECRET", ADMIN_TOKEN).finish().ok();
    assert!(!help.contains(ADMIN_TOKEN));
    let flag = |text: &str| {
        let name = text.split_whitespace().next().unwrap().to_owned();
        let variable = format!("[env: PHALANX_{}]", name.to_uppercase().replace('-', "_"));
        assert!(name == "json" || text.contains(&variable), "{text}");
        (name, text.split_once("[default: ").map(|(_, rest)| rest.split_once(']').unwrap().0.to_owned()))
    };
    help.split("\n      --").skip(1).map(flag).collect()
}

#[test]
fn every_flag_is_in_the_manual_and_every_limit_with_its_default() {
    let manual = fs::read_to_string(root().join("docs/deployment.md")).unwrap();
    let rest = fs::read_to_string(root().join("docs/cli.md")).unwrap() + &manual;
    let (flags, limits) = (flags(), manual.split("\n## ").find(|section| section.starts_with("Limits")).unwrap());
    for (name, _) in &flags {
        assert!(
            ["`", " "].iter().any(|end| rest.contains(&format!("`--{name}{end}"))),
            "--{name} is not in the manual"
        );
    }
    let position = |wanted: &str| flags.iter().position(|(name, _)| name == wanted).unwrap();
    for (name, default) in &flags[position("connections")..=position("keep-at-least")] {
        let row = format!("| `--{name}` | {} |", default.as_ref().unwrap());
        assert!(limits.contains(&row), "{row} is not in the table");
    }
}

#[test]
fn every_limit_of_the_library_has_a_flag() {
    let (flags, limits) = (flags(), format!("{:#?}", phalanx_relay::Limits::default()));
    let fields =
        Vec::from_iter(limits.lines().filter(|line| line.ends_with(',')).filter_map(|line| line.split_once(':')));
    assert!(fields.len() > 20, "{limits}");
    for (field, _) in fields {
        assert!(flags.iter().any(|(name, _)| *name == field.trim().replace('_', "-")), "{field} has no flag");
    }
}

#[test]
fn bad_settings_are_refused_before_anything_is_written() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("short", "tiny"), ("empty", "\r\n"), ("lines", "one\ntwo\n"), ("good", &"7f".repeat(32))] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let serve = |words: &str| {
        let mut command = phalanx(&format!("serve --listen 127.0.0.1:0 --data data {words}"));
        command.current_dir(&folder);
        command
    };
    for (words, cause) in [
        ("--disk-bytes lots", "'--disk-bytes <SIZE>': expected a size such as"),
        ("--idle 30", "'--idle <TIME>': expected a time such as"),
        ("--seats 70000", "'--seats <N>': that is too large"),
        ("--rooms 1.5", "expected a whole number"),
        ("--rooms 0", "the limit rooms must be at least 1"),
        ("--keep-percent 101", "keep_percent must be at most 100"),
        ("--message-bytes 70KiB", "message_bytes must be at least"),
        ("--referee --referee-turn-time 0", "--referee-turn-time must be more than 0"),
        ("--referee --referee-memory 64", "--referee-memory must be at least"),
        ("--proxy nginx", "expected an address or a network"),
        ("--origin example.com", "an origin is like"),
        ("--log-format xml", "possible values: text, json"),
        ("--tls-cert good", "--tls-key <FILE>"),
        ("--tls-cert good --tls-key good", "cannot use the certificate good"),
        ("--admin-token-file short", "at least 16"),
        ("--admin-token-file empty", "the admin token: empty: it is empty"),
        ("--admin-token-file lines", "a secret is one line"),
        ("--admin-token-file missing", "cannot read missing"),
        ("--ticket-secret-file short", "at least 32 bytes"),
        ("--ticket-key good", "good: "),
        ("--ticket-key good --ticket-secret-file good", "not with both"),
        ("--require-tickets", "give --ticket-secret-file or --ticket-key"),
        ("--games missing", "cannot read the folder missing"),
    ] {
        let finished = serve(words).finish();
        finished.fails_with(cause);
        assert!(!finished.err.contains("tiny") && !finished.err.contains("7f7f"), "{finished:#?}");
        assert!(!folder.path().join("data").exists(), "{words}");
    }
    serve("").env("PHALANX_KEEP_FOR", "ever").finish().fails_with("'--keep-for <TIME>': expected a time");
    serve("--admin-token-file good").env("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN).finish().fails_with("keep one");
}

#[test]
fn the_json_log_parses_and_holds_no_secret_even_with_a_trace() {
    let (folder, secret) = (tempfile::tempdir().unwrap(), "the-secret-that-signs-these-tickets");
    // As an editor on Windows saves it.
    fs::write(folder.path().join("admin"), format!("\u{feff}{ADMIN_TOKEN}\r\n")).unwrap();
    let flags = "--log-format json --log-level debug --trace --admin-token-file admin".split(' ');
    let relay = Relay::with(|serve| serve.args(flags).env("PHALANX_TICKET_SECRET", secret).current_dir(&folder));
    let ticket = phalanx("ticket --room b --account ada").env("PHALANX_TICKET_SECRET", secret).finish().ok();
    let (ticket, web, room) = (ticket.trim(), relay.web(), "a \"b\"\\ {ö}");
    let bot = |flags: &str, room: &str| {
        let mut bot = relay.bot(&format!("{ALONE} {flags} --room"));
        Bot::of(bot.arg(room).current_dir(&folder)).end()
    };
    bot("--password sesame --seat-password simsim --token-file token", room).ok();
    bot(&format!("--ticket {ticket}"), "b").ok();
    bot(&format!("--ticket {ticket}"), "c").fails_with("ticket");
    let token = fs::read_to_string(folder.path().join("token")).unwrap();
    for (header, value) in
        [("Phalanx-Password", "mistaken"), ("Phalanx-Token", token.trim()), ("Phalanx-Ticket", ticket)]
    {
        web.with(header, value).get("/rooms/b");
    }
    web.admin().put("/admin/rooms/d", &json!({ "game": "minimal", "seats": 2, "password": "booked-word" })).json(201);
    bot("--password mistaken", "d").fails_with("the room's password is wrong");
    assert_eq!(web.with("Authorization", "Bearer a-mistaken-admin-token").get("/admin/rooms").status, 401);

    let log = relay.log();
    let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let lines = Vec::from_iter(whole.map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert!(
        lines.iter().all(|line| ["timestamp", "level", "message"].iter().all(|key| line[key].is_string())),
        "{log}"
    );
    assert!(lines.iter().any(|line| line["room"] == room && line["level"] == "INFO"), "{log}");
    assert_eq!(log.matches("received Join(").count(), 4, "{log}");
    let bytes = token.trim().parse::<phalanx_netcode::Token>().unwrap().0;
    let bytes = format!("{:?}", &bytes[..8]).replace(']', "");
    let secrets = ["sesame", "simsim", "mistaken", "booked-word", ADMIN_TOKEN, secret, token.trim(), &bytes];
    for secret in secrets.into_iter().chain(ticket.split('.')) {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_limit_on_open_files_is_raised_as_far_as_is_needed_and_allowed() {
    let folder = tempfile::tempdir().unwrap();
    for (connections, raised, warned) in [(200, "800", false), (5000, "900", true)] {
        let words = format!("serve --listen 127.0.0.1:0 --data . --rooms 100 --connections {connections}");
        let script = format!("ulimit -n 900 && ulimit -S -n 100 && exec \"$0\" {words}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_phalanx")]).current_dir(&folder);
        let mut relay = shell.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).start();
        assert!(relay.line().starts_with("listening on "));
        let limits = fs::read_to_string(format!("/proc/{}/limits", relay.0.id())).unwrap();
        let open_files = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
        assert_eq!(open_files.split_whitespace().next(), Some(raised));
        relay.kill();
        assert_eq!(relay.finish().err.contains("too few open files"), warned);
    }
}
