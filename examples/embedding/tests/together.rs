//! The two examples, as processes on real sockets.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn ask(address: &str, question: &str) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(question.as_bytes()).unwrap();
    io::read_to_string(stream).unwrap()
}

#[test]
fn two_own_loops_play_a_refereed_match_on_an_own_server() {
    let module = phalanx_build::Crate::open("../../games/minimal").unwrap().module().unwrap().path;
    let data = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_own-server"));
    command.arg("127.0.0.1:0").args([&module, data.path()]).stdout(Stdio::piped());
    let mut server = Server(command.spawn().unwrap());
    let line = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let [_, relay, _, matchmaker] = Vec::from_iter(line.split(' '))[..] else { panic!("{line}") };

    let mut players = [(); 2].map(|()| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_own-loop"));
        command.args([format!("ws://{relay}"), ask(matchmaker, "")]).arg(&module).arg("400");
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    let mut first = BufReader::new(players[0].stdout.take().unwrap());
    let mut told = String::new();
    first.read_line(&mut told).unwrap();
    assert!(told.contains("a coin was taken"), "{told}");
    // The referee is counted from the start of the match, and the first coin comes long before its end.
    let metrics = ask(relay, "GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
    assert!(
        metrics.contains("phalanx_referees 1\n") && metrics.contains("phalanx_referee_failures_total 0"),
        "{metrics}"
    );

    told += &io::read_to_string(first).unwrap();
    let [first, second] = players.map(|player| player.wait_with_output().unwrap());
    assert!([&first, &second].iter().all(|end| end.status.success() && end.stderr.is_empty()), "{first:?} {second:?}");
    assert_eq!(told.as_bytes(), second.stdout);
}
