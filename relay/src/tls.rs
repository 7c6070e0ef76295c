//! The relay's certificate.

use std::sync::{Arc, Mutex};

use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use crate::{Error, lock};

/// A certificate and its key. Clones share them, so one that is kept can [replace](Self::replace) the relay's.
#[derive(Clone)]
pub struct Tls(Arc<Mutex<TlsAcceptor>>);

impl Tls {
    /// Reads a chain of certificates, the relay's own first, and its private key.
    pub fn from_pem(chain: &[u8], key: &[u8]) -> Result<Self, Error> {
        acceptor(chain, key).map(|acceptor| Self(Arc::new(Mutex::new(acceptor)))).map_err(Error::Config)
    }

    /// Uses another certificate for the connections to come. After an error the old one stays.
    pub fn replace(&self, chain: &[u8], key: &[u8]) -> Result<(), Error> {
        acceptor(chain, key).map(|acceptor| *lock(&self.0) = acceptor).map_err(Error::Config)
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        lock(&self.0).clone()
    }
}

fn acceptor(chain: &[u8], key: &[u8]) -> Result<TlsAcceptor, String> {
    // The parser's own errors may quote the key.
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain.filter(|chain| !chain.is_empty()).ok_or("there is no certificate in PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "there is no private key in PEM")?;
    let mut config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| format!("the certificate and the key do not go together: {error}"))?;
    config.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
    Ok(Arc::new(config).into())
}
