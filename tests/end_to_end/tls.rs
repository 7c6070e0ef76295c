//! `wss://` and `https://`, between the real relay and the real client.

use std::{fs, process::Command};

use tempfile::TempDir;

use crate::{bot::*, support::*, web::*};

fn secure_relay(authority: &Authority) -> (Relay, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    authority.certify(&host("127.0.0.1"), folder.path());
    let flags = "--tls-cert fullchain.pem --tls-key privkey.pem --watch-every 20ms".split(' ');
    (Relay::with(|serve| serve.args(flags).current_dir(&folder)), folder)
}

fn client(authority: &Authority, words: &str) -> Command {
    let mut command = phalanx(words);
    command.env("SSL_CERT_FILE", authority.root()).env_remove("SSL_CERT_DIR");
    command
}

#[test]
fn a_match_with_a_large_pack_and_a_late_join_is_played_and_downloaded_over_tls() {
    let authority = Authority::named("ours");
    let (relay, folder) = secure_relay(&authority);
    // It does not compress, so it fills the sockets.
    let mut pack = vec![0; 3 << 20];
    getrandom::fill(&mut pack).unwrap();
    fs::write(folder.path().join("map"), &pack).unwrap();
    let run = |words: &str| {
        let mut command = client(&authority, &words.replace("RELAY", &relay.address));
        Bot::of(command.current_dir(&folder))
    };
    let bot = "bot wss://RELAY --game skirmish --pack map --room a --password sesame --rate 200 --prints";
    let mut first = run(&format!("{bot} --seats 1 --token-file token"));
    first.reach(100);
    let turns = first.turn() + 400;
    let (late, told) = run(&format!("{bot} --observe --turns {turns}")).finish();
    first.reach(turn_of(late.lines().last().unwrap()));
    assert!(told.contains("fetching a snapshot") && first.prints.seen.contains(&late), "{told}");

    let listed = |words: &str| run(&format!("matches {words} --room a --json")).end().json()["matches"].clone();
    assert_eq!(listed("wss://RELAY").as_array().unwrap().len(), 0);
    let row = &listed("https://RELAY --token-file token")[0];
    let digest = row["packs"][0]["digest"].as_str().unwrap();
    let web = Web::at(&relay.address).trusting(&authority);
    eventually("the pack is handed over", || (web.get(&format!("/packs/{digest}")).status == 200).then_some(()));
    run(&format!("matches wss://RELAY {} --password sesame --out a.phx", row["id"].as_str().unwrap())).finish();
    assert!(fs::read(folder.path().join(format!("{digest}.pack"))).unwrap().ends_with(&pack));
    run("replay a.phx").finish();
}

#[test]
fn a_wrong_certificate_is_refused_and_a_renewed_one_is_taken_up() {
    let (ours, other) = (Authority::named("ours"), Authority::named("other"));
    let (relay, folder) = secure_relay(&ours);
    let bot = |authority: &Authority, scheme: &str, flags: &str| {
        client(authority, &format!("bot {scheme}://{} --game minimal --seats 1 {flags}", relay.address))
    };
    let brief = |authority: &Authority| bot(authority, "wss", "--room b --rate 0 --turns 3").finish();
    brief(&other).fails_with("its certificate is from no authority that this system trusts");
    client(&other, &format!("matches wss://{}", relay.address)).finish().fails_with("from no authority");
    bot(&ours, "wss", "--room b").env("SSL_CERT_FILE", "no/such.pem").finish().fails_with("no root certificates");
    bot(&ours, "ws", "--room b").finish().fails_with("its address begins with wss://");
    let mut playing = Bot::of(&mut bot(&ours, "wss", "--room a --rate 100 --prints"));
    playing.reach(1);

    let renew = |authority: &Authority, params| {
        let before = relay.log().matches("the certificate was replaced").count();
        authority.certify(&params, folder.path());
        eventually("it is replaced", || {
            (relay.log().matches("the certificate was replaced").count() > before).then_some(())
        });
    };
    renew(&ours, host("relay.example"));
    brief(&ours).fails_with("not valid for name \"127.0.0.1\"");
    let mut expired = host("127.0.0.1");
    expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
    renew(&ours, expired);
    brief(&ours).fails_with("expired");
    renew(&other, host("127.0.0.1"));
    brief(&ours).fails_with("from no authority");

    let before = relay.log().matches("the old certificate stays").count();
    fs::write(folder.path().join("privkey.pem"), rcgen::KeyPair::generate().unwrap().serialize_pem()).unwrap();
    eventually("it is refused", || (relay.log().matches("the old certificate stays").count() > before).then_some(()));
    brief(&other).ok();
    let turn = playing.turn();
    playing.reach(turn + 10);
    playing.process.kill();
    assert!(!playing.told.all().contains("reconnecting"));

    let mut again = phalanx("serve --listen 127.0.0.1:0 --data data --tls-cert fullchain.pem --tls-key privkey.pem");
    again.current_dir(&folder).finish().fails_with("cannot use the certificate fullchain.pem with the key privkey.pem");
}

#[test]
fn a_relay_without_tls_is_told_from_one_with_it() {
    let (relay, words) = (Relay::start(), "--game minimal --room a");
    let refused = client(&Authority::named("ours"), &format!("bot wss://{} {words}", relay.address)).finish();
    refused.fails_with("it does not speak TLS");
}
