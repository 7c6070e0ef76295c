//! An HTTP client that can speak TLS and choose its own address, and certificates for it to check.

use std::{
    fs,
    io::{Read, Write},
    net::{IpAddr, SocketAddr, TcpStream},
    path::{Path, PathBuf},
    sync::Arc,
};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value;
use tempfile::TempDir;

pub const ADMIN_TOKEN: &str = "the-admin-token-of-these-tests";

#[derive(Clone)]
pub struct Web {
    address: SocketAddr,
    from: Option<IpAddr>,
    tls: Option<Arc<ClientConfig>>,
    headers: String,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub body: Vec<u8>,
}

impl Web {
    pub fn at(address: &str) -> Self {
        Self { address: address.parse().unwrap(), from: None, tls: None, headers: String::new() }
    }

    pub fn trusting(self, authority: &Authority) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add(authority.issuer.der().clone()).unwrap();
        let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        Self { tls: Some(Arc::new(config.with_no_client_auth())), ..self }
    }

    /// As a client at another loopback address.
    pub fn coming_from(&self, address: &str) -> Self {
        Self { from: Some(address.parse().unwrap()), ..self.clone() }
    }

    pub fn with(&self, header: &str, value: &str) -> Self {
        Self { headers: format!("{}{header}: {value}\r\n", self.headers), ..self.clone() }
    }

    pub fn admin(&self) -> Self {
        self.with("Authorization", &format!("Bearer {ADMIN_TOKEN}"))
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, b"")
    }

    pub fn put(&self, path: &str, body: &Value) -> Answer {
        self.send("PUT", path, body.to_string().as_bytes())
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, b"")
    }

    pub fn send(&self, method: &str, path: &str, body: &[u8]) -> Answer {
        let (Self { address, headers, .. }, len, tcp) = (self, body.len(), self.connect());
        let head = format!("{method} {path} HTTP/1.0\r\nHost: {address}\r\nContent-Length: {len}\r\n{headers}\r\n");
        let request = [head.as_bytes(), body].concat();
        let Some(tls) = self.tls.clone() else { return exchange(tcp, &request) };
        exchange(StreamOwned::new(ClientConnection::new(tls, address.ip().into()).unwrap(), tcp), &request)
    }

    fn connect(&self) -> TcpStream {
        let Some(from) = self.from else { return TcpStream::connect(self.address).unwrap() };
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind((from, 0).into()).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        let stream = runtime.block_on(async { socket.connect(self.address).await?.into_std() }).unwrap();
        stream.set_nonblocking(false).unwrap();
        stream
    }
}

fn exchange(mut stream: impl Read + Write, request: &[u8]) -> Answer {
    stream.write_all(request).unwrap();
    let mut response = Vec::new();
    // A server may close without ending TLS, or with a reset.
    let ended = stream.read_to_end(&mut response);
    let end = response.windows(4).position(|window| window == b"\r\n\r\n").unwrap_or_else(|| panic!("{ended:?}"));
    Answer { status: str::from_utf8(&response[9..12]).unwrap().parse().unwrap(), body: response[end + 4..].into() }
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }
}

/// A certificate authority, with a folder for its files.
pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    folder: TempDir,
}

impl Authority {
    pub fn named(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let authority = Self { issuer, folder: tempfile::tempdir().unwrap() };
        fs::write(authority.root(), authority.issuer.pem()).unwrap();
        authority
    }

    /// The file for a client's `SSL_CERT_FILE`.
    pub fn root(&self) -> PathBuf {
        self.folder.path().join("root.pem")
    }

    /// Writes `fullchain.pem` and `privkey.pem` into a folder.
    pub fn certify(&self, params: &CertificateParams, folder: &Path) {
        let key = KeyPair::generate().unwrap();
        fs::write(folder.join("fullchain.pem"), params.signed_by(&key, &self.issuer).unwrap().pem()).unwrap();
        fs::write(folder.join("privkey.pem"), key.serialize_pem()).unwrap();
    }
}

pub fn host(name: &str) -> CertificateParams {
    CertificateParams::new([name.into()]).unwrap()
}
