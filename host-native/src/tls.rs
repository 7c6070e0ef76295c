//! The client's side of TLS.

use std::{
    io::{self, ErrorKind, Read, Write},
    sync::{Arc, OnceLock},
};

use rustls::{
    CertificateError, ClientConfig, ClientConnection, Error, RootCertStore, crypto::aws_lc_rs::default_provider,
    pki_types::ServerName,
};

/// TLS over a stream that may block or not.
///
/// Unlike with rustls's own stream, only reading reads. Else a blocked write could take in a message, and the caller
/// would sleep on a socket that has nothing more to tell. And only writing writes, so a relay's last words are read
/// even though it has gone.
pub(crate) struct Tls<T> {
    session: ClientConnection,
    pub inner: T,
}

impl<T: Read + Write> Tls<T> {
    /// Shakes hands over a blocking stream, and checks that the peer is `host` to an authority that the system trusts.
    pub fn connect(host: &str, inner: T) -> io::Result<Self> {
        static CONFIG: OnceLock<Result<Arc<ClientConfig>, String>> = OnceLock::new();
        let config = CONFIG.get_or_init(|| config(system_roots()?)).clone().map_err(io::Error::other)?;
        Self::connect_with(config, host, inner)
    }

    fn connect_with(config: Arc<ClientConfig>, host: &str, mut inner: T) -> io::Result<Self> {
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        let mut session = ClientConnection::new(config, name).map_err(io::Error::other)?;
        while session.is_handshaking() {
            session.complete_io(&mut inner).map_err(explain)?;
        }
        Ok(Self { session, inner })
    }
}

fn system_roots() -> Result<RootCertStore, String> {
    let (found, mut roots) = (rustls_native_certs::load_native_certs(), RootCertStore::empty());
    roots.add_parsable_certificates(found.certs);
    if roots.is_empty() {
        let cause =
            found.errors.first().map_or("SSL_CERT_FILE can name a PEM file of them".into(), ToString::to_string);
        return Err(format!("this system has no root certificates: {cause}"));
    }
    Ok(roots)
}

fn config(roots: RootCertStore) -> Result<Arc<ClientConfig>, String> {
    // The provider is named, since a game that links another would leave rustls without a default.
    let builder = ClientConfig::builder_with_provider(Arc::new(default_provider()));
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    Ok(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

fn explain(error: io::Error) -> io::Error {
    let text = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        // The last two come of an authority that only has the name of a trusted one.
        Some(Error::InvalidCertificate(
            CertificateError::UnknownIssuer
            | CertificateError::BadSignature
            | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
        )) => "its certificate is from no authority that this system trusts; SSL_CERT_FILE can name one".into(),
        Some(Error::InvalidCertificate(problem)) => format!("its certificate is refused: {problem}"),
        Some(Error::InvalidMessage(_)) => "it does not speak TLS, so its address may begin with ws://".into(),
        Some(problem) => format!("the TLS handshake failed: {problem}"),
        None if error.kind() == ErrorKind::UnexpectedEof => "it closed the connection in the TLS handshake".into(),
        None if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => "it does not answer".into(),
        None => return error,
    };
    io::Error::other::<String>(text)
}

impl<T: Read> Read for Tls<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.session.reader().read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
            self.session.read_tls(&mut self.inner)?;
            self.session.process_new_packets().map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?;
        }
    }
}

impl<T: Write> Write for Tls<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // With records still waiting, the session might take nothing, and zero would read as a closed stream.
        self.flush()?;
        self.session.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        while self.session.wants_write() {
            if self.session.write_tls(&mut self.inner)? == 0 {
                return Err(ErrorKind::WriteZero.into());
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::{
        net::{TcpListener, TcpStream},
        sync::mpsc,
        thread,
    };

    use rustls::{ServerConfig, ServerConnection, StreamOwned, pki_types::PrivatePkcs8KeyDer};

    use super::*;

    #[test]
    fn a_full_socket_blocks_nobody_and_loses_nothing() {
        let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let server = ServerConfig::builder_with_provider(Arc::new(default_provider()));
        let server = server.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let server = server.with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
        let mut roots = RootCertStore::empty();
        roots.add(identity.cert.der().clone()).unwrap();

        let (listener, (resume, resumed)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let tcp = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let peer = thread::spawn(move || {
            let session = ServerConnection::new(Arc::new(server)).unwrap();
            let mut stream = StreamOwned::new(session, listener.accept().unwrap().0);
            stream.write_all(b"hello").unwrap();
            let mut received = vec![0; resumed.recv().unwrap()];
            stream.read_exact(&mut received).unwrap();
            received
        });
        let mut tls = Tls::connect_with(config(roots).unwrap(), "localhost", tcp).unwrap();
        tls.flush().unwrap();
        tls.inner.peek(&mut [0]).unwrap();
        tls.inner.set_nonblocking(true).unwrap();

        let mut sent = Vec::<u8>::new();
        let blocked = loop {
            let bytes = Vec::from_iter((sent.len()..).take(100_000).map(|at| (at % 251) as u8));
            match tls.write(&bytes) {
                Ok(taken) => sent.extend(&bytes[..taken]),
                Err(error) => break error,
            }
        };
        assert_eq!(blocked.kind(), ErrorKind::WouldBlock);
        assert!(tls.inner.peek(&mut [0]).is_ok(), "writing must leave what has come in the socket");

        let mut greeting = Vec::new();
        while greeting.len() < 5 {
            assert_eq!(tls.read_to_end(&mut greeting).unwrap_err().kind(), ErrorKind::WouldBlock);
        }
        assert_eq!(greeting, b"hello");
        resume.send(sent.len()).unwrap();
        while let Err(error) = tls.flush() {
            assert_eq!(error.kind(), ErrorKind::WouldBlock);
            thread::yield_now();
        }
        assert!(peer.join().unwrap() == sent);
    }
}
