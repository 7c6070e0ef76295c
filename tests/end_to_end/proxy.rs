//! A loopback proxy that delays, discards or cuts. It also gives a relay an address that outlasts its restarts.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

pub struct Proxy {
    pub address: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// None closes each new connection at once.
    target: Option<String>,
    delay: Duration,
    /// Both ends of every connection so far, and how many of those connections pass nothing on.
    streams: Vec<TcpStream>,
    discarding: usize,
    stopped: bool,
    passed: usize,
}

impl Proxy {
    pub fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State { target: Some(target.into()), ..State::default() }));
        let proxy = Self { address: listener.local_addr().unwrap().to_string(), state: state.clone() };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let mut locked = state.lock().unwrap();
                if locked.stopped {
                    return;
                }
                let Some(Ok(relay)) = locked.target.as_ref().map(TcpStream::connect) else { continue };
                for (from, to) in [(&client, &relay), (&relay, &client)] {
                    to.set_nodelay(true).unwrap();
                    let (from, to, state, index) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), state.clone(), locked.streams.len());
                    thread::spawn(move || pump(from, to, &state, index));
                }
                locked.streams.extend([client, relay]);
            }
        });
        proxy
    }

    pub fn url(&self) -> String {
        format!("ws://{}", self.address)
    }

    pub fn retarget(&self, target: Option<&str>) {
        self.state.lock().unwrap().target = target.map(String::from);
    }

    pub fn delay(&self, delay: Duration) {
        self.state.lock().unwrap().delay = delay;
    }

    /// The bytes that have crossed it, both ways.
    pub fn passed(&self) -> usize {
        self.state.lock().unwrap().passed
    }

    /// Leaves the present connections open, and passes nothing more on: not even their closing.
    pub fn discard(&self) {
        let mut state = self.state.lock().unwrap();
        state.discarding = state.streams.len();
    }

    /// Closes the present connections.
    pub fn cut(&self) {
        self.state.lock().unwrap().streams.iter().for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.state.lock().unwrap().stopped = true;
        self.cut();
        _ = TcpStream::connect(&self.address);
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, state: &Mutex<State>, index: usize) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        let count = from.read(&mut buffer).unwrap_or(0);
        let (delay, discarding) = state.lock().map(|state| (state.delay, index < state.discarding)).unwrap();
        state.lock().unwrap().passed += count;
        thread::sleep(delay);
        if !discarding && (count == 0 || to.write_all(&buffer[..count]).is_err()) {
            _ = to.shutdown(Shutdown::Both);
        }
        if count == 0 {
            return;
        }
    }
}
