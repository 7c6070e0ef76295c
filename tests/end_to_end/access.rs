//! A studio's side: tickets, and the admin API.

use std::fs;

use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value, json};

use crate::{bot::Bot, support::*, web::*};

const SECRET: &str = "the-secret-that-signs-these-tickets";

fn ticket(secret: &str, words: &str) -> String {
    phalanx(&format!("ticket {words}")).env("PHALANX_TICKET_SECRET", secret).finish().ok().trim().into()
}

fn bot(relay: &Relay, ticket: &str, flags: &str) -> Bot {
    Bot::of(relay.bot(&format!("--game minimal --rate 100 {flags}")).env("PHALANX_TICKET", ticket))
}

#[test]
fn tickets_tie_seats_to_accounts_and_keep_everybody_else_out() {
    let flags = "--require-tickets --ticket-audience eu --ticket-issuer studio".split(' ');
    let relay = Relay::with(|serve| serve.args(flags).env("PHALANX_TICKET_SECRET", SECRET));
    let ours = |words: &str| ticket(SECRET, &format!("--ticket-audience eu --ticket-issuer studio {words}"));
    let ada = ours("--room a --account ada --name Ada --seat 1");
    let mut first = bot(&relay, &ada, "--room a --name Eve --seat 0 --drop-time 600");
    first.tell("1 of 2 seats");

    relay.bot("--game minimal --room a").finish().fails_with("ticket");
    for wrong in [
        ours("--room b --account bo"),
        ticket(SECRET, "--room a --account bo --ticket-issuer studio"),
        ticket(SECRET, "--room a --account bo --ticket-audience eu --ticket-issuer other"),
        ticket(&SECRET.to_uppercase(), "--room a --account bo --ticket-audience eu --ticket-issuer studio"),
    ] {
        bot(&relay, &wrong, "--room a").end().fails_with("ticket");
    }
    let mut second = bot(&relay, &ours("--room a --account bo"), "--room a");
    first.tell("playing seat 1");
    bot(&relay, &ours("--room a --account cy --observe"), "--room a").tell("observing");

    // Another process, with another token.
    first.process.kill();
    second.tell("for seat 1 (Ada)");
    bot(&relay, &ada, "--room a").tell("playing seat 1");

    let listed =
        |words: &str| phalanx(&format!("matches {} --json {words}", relay.url())).finish().json()["matches"].clone();
    assert_eq!(listed("--room a"), json!([]));
    assert_eq!(listed(&format!("--room a --ticket {ada}"))[0]["room"], "a");
    phalanx("ticket --room a --account ada").finish().fails_with("give --ticket-secret-file");
    phalanx("ticket --room a --account ada").env("PHALANX_TICKET_SECRET", "tiny").finish().fails_with("32 bytes");
}

#[test]
fn a_public_key_checks_the_tickets_that_a_studio_signs_itself() {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, key.public_key_pem()).unwrap();
    let relay = Relay::with(|serve| serve.arg("--ticket-key").arg(file.path()));
    let signed = |expires: u64| {
        let key = EncodingKey::from_ec_pem(key.serialize_pem().as_bytes()).unwrap();
        let claims = json!({ "sub": "ada", "room": "a", "exp": expires });
        jsonwebtoken::encode(&Header::new(Algorithm::ES256), &claims, &key).unwrap()
    };
    let now = jsonwebtoken::get_current_timestamp();
    bot(&relay, &signed(now - 600), "--room a --seats 1").end().fails_with("expired");
    bot(&relay, &signed(now + 600), "--room a --seats 1 --turns 3").finish();
}

#[test]
fn the_admin_api_makes_lists_and_closes_a_room_and_kicks_a_player() {
    let variables = [("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN), ("PHALANX_TICKET_SECRET", SECRET)];
    let relay = Relay::with(|serve| serve.envs(variables));
    let (web, admin) = (relay.web(), relay.web().admin());
    assert_eq!((web.get("/admin/rooms").status, Relay::start().web().admin().get("/admin/rooms").status), (401, 404));
    for (body, cause) in [
        (json!({ "game": "chess", "seats": 2 }), "chess"),
        (json!({ "game": "minimal", "seats": 2, "rules": { "speed": 1 } }), "it has no rules"),
    ] {
        let error = admin.put("/admin/rooms/a", &body).json(400);
        assert!(error["error"].as_str().unwrap().contains(cause), "{error}");
    }
    let booking = json!({ "game": "minimal", "seats": 3, "ai": [2], "tickets": true, "settings": { "rate": 100 } });
    assert_eq!(admin.put("/admin/rooms/a", &booking).json(201)["state"], "booked");
    assert_eq!(admin.put("/admin/rooms/a", &booking).status, 409);
    relay.bot("--game minimal --room a").finish().fails_with("ticket");

    let tickets = ["ada --seat 0", "bo --seat 1"].map(|words| ticket(SECRET, &format!("--room a --account {words}")));
    let [mut ada, mut bo] = tickets.each_ref().map(|ticket| bot(&relay, ticket, "--room a --seats 8 --prints"));
    [&mut ada, &mut bo].into_iter().for_each(|bot| bot.reach(5));
    let room = eventually("it plays", || {
        Some(admin.get("/admin/rooms").json(200)[0].clone()).filter(|room| room["turn"].as_u64() > Some(0))
    });
    let accounts = Value::from_iter(room["players"].as_array().unwrap().iter().map(|player| player["account"].clone()));
    assert_eq!((&room["state"], &room["seats"], accounts), (&json!("playing"), &json!(3), json!(["ada", "bo"])));
    assert_eq!(web.get("/rooms.json").json(200), json!([]));

    assert_eq!(admin.delete("/admin/rooms/a/seats/1").status, 204);
    bo.end().fails_with("removed");
    ada.tell("the AI takes seat 1");
    assert_eq!(bot(&relay, &tickets[1], "--room a").end().code, Some(2));
    assert_eq!(admin.delete("/admin/rooms/a").status, 204);
    ada.end().fails_with("closed");
    assert_ne!(admin.put("/admin/rooms/a", &booking).json(201)["id"], room["id"]);
}

#[test]
fn a_booked_room_has_its_games_packs_and_seat_options() {
    let relay = Relay::with(|serve| serve.env("PHALANX_ADMIN_TOKEN", ADMIN_TOKEN));
    let (admin, file) = (relay.web().admin(), "games/realms/packs/example.toml");
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("not/there/yet");
    let packs = phalanx(&format!("pack realms {file} --json --out")).arg(&out).finish().json()["packs"].take();
    let bytes = fs::read(out.join(format!("{}.pack", packs[0]["digest"].as_str().unwrap()))).unwrap();
    assert_eq!(admin.send("POST", "/admin/rooms/a/packs", &bytes).json(201)["digest"], packs[0]["digest"]);
    let booking = json!({ "game": "realms", "seats": 1, "rules": { "pops": 30_000 }, "packs": packs });
    assert_eq!(admin.put("/admin/rooms/a", &booking).json(201)["packs"], packs);
    relay.bot("--game realms --room a").finish().fails_with("only the room has");
    relay.bot(&format!("--game realms --room a --pack {file} --option country=3 --turns 2")).finish().ok();
    let journal = phalanx_netcode::file::Timeline::read(fs::read(&relay.journals()[0]).unwrap()).unwrap();
    assert_eq!(journal.header().setup.seats[0].options["country"], 3);
}
