//! The published models that Wellkept knows, and their download.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Error, Result};

/// Where models come from, unless a mirror is named.
pub const HUGGING_FACE: &str = "https://huggingface.co";

/// A model on Hugging Face, pinned by the checksum of each file.
#[derive(Debug, PartialEq, Eq)]
pub struct Published {
    repository: &'static str,
    files: [File; 3],
}

#[derive(Debug, PartialEq, Eq)]
struct File {
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const fn published(repository: &'static str, [config, tokenizer, weights]: [(u64, &'static str); 3]) -> Published {
    let files = [
        File { name: "config.json", bytes: config.0, sha256: config.1 },
        File { name: "tokenizer.json", bytes: tokenizer.0, sha256: tokenizer.1 },
        File { name: "model.safetensors", bytes: weights.0, sha256: weights.1 },
    ];
    Published { repository, files }
}

pub static ENGLISH: Published = published(
    "sentence-transformers/all-MiniLM-L6-v2",
    [
        (612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
        (466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
        (90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
    ],
);

pub static MULTILINGUAL: Published = published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    [
        (645, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
        (9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
        (470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
    ],
);

pub static RERANKER: Published = published(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    [
        (794, "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc"),
        (711_396, "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
        (90_870_598, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"),
    ],
);

impl Published {
    pub fn name(&self) -> &'static str {
        self.repository.rsplit_once('/').map_or(self.repository, |(_, name)| name)
    }

    /// The size of the download.
    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    /// This model's folder under `models`.
    pub fn folder(&self, models: &Path) -> PathBuf {
        models.join(self.name())
    }

    pub fn is_in(&self, models: &Path) -> bool {
        self.files.iter().all(|file| file.is_in(&self.folder(models)))
    }

    /// Fetches the files that `models` lacks from the hub at `endpoint`, and reports how many bytes are there so far.
    ///
    /// A file appears only once it is whole and matches its checksum.
    pub fn download(&self, endpoint: &str, models: &Path, mut progress: impl FnMut(u64)) -> Result<()> {
        let (folder, mut done) = (self.folder(models), 0);
        for file in &self.files {
            if !file.is_in(&folder) {
                let url = format!("{}/{}/resolve/main/{}", endpoint.trim_end_matches('/'), self.repository, file.name);
                file.download(&url, &folder, |bytes| progress(done + bytes))
                    .map_err(|reason| Error::Download { url, reason: reason.to_string() })?;
            }
            done += file.bytes;
        }
        Ok(())
    }
}

impl File {
    fn is_in(&self, folder: &Path) -> bool {
        fs::metadata(folder.join(self.name)).is_ok_and(|found| found.len() == self.bytes)
    }

    fn download(
        &self,
        url: &str,
        folder: &Path,
        mut progress: impl FnMut(u64),
    ) -> std::result::Result<(), Box<dyn std::error::Error>> {
        let mut body = client().get(url).call()?.into_body().into_reader().take(self.bytes);
        fs::create_dir_all(folder)?;
        let mut partial = tempfile::NamedTempFile::new_in(folder)?;
        let (mut hash, mut buffer, mut received) = (Sha256::new(), vec![0; 1 << 16], 0);
        while let length @ 1.. = body.read(&mut buffer)? {
            hash.update(&buffer[..length]);
            partial.write_all(&buffer[..length])?;
            received += length as u64;
            progress(received);
        }
        if hex::encode(hash.finalize()) != self.sha256 {
            return Err("what arrived does not match its checksum, so it was not kept".into());
        }
        partial.as_file().sync_all()?;
        partial.persist(folder.join(self.name))?;
        Ok(())
    }
}

fn client() -> Agent {
    // The system's own roots, because a company's proxy signs with a certificate that no bundle knows.
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let patience = Some(Duration::from_secs(60));
    let config = Agent::config_builder().tls_config(tls).timeout_connect(patience).timeout_recv_response(patience);
    config.build().into()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use super::*;

    const HELLO: (u64, &str) = (5, "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824");
    static GREETING: Published = published("someone/greeting", [HELLO; 3]);

    /// A hub that answers with these bodies, one a request, and then goes away.
    fn hub(bodies: &'static [&str]) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for body in bodies {
                let (mut stream, _) = listener.accept().unwrap();
                BufReader::new(&stream).lines().map(|line| line.unwrap()).find(String::is_empty);
                write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
            }
        });
        endpoint
    }

    #[test]
    fn a_damaged_file_is_not_kept_and_the_next_download_fetches_only_what_is_missing() {
        let models = tempfile::tempdir().unwrap();
        let error = GREETING.download(&hub(&["hello", "jello"]), models.path(), |_| {}).unwrap_err().to_string();
        assert!(error.contains("tokenizer.json") && error.contains("checksum"), "{error}");
        assert_eq!(fs::read_dir(GREETING.folder(models.path())).unwrap().count(), 1);
        assert!(!GREETING.is_in(models.path()));

        let mut reported = 0;
        GREETING.download(&hub(&["hello", "hello"]), models.path(), |bytes| reported = bytes).unwrap();
        assert!(GREETING.is_in(models.path()));
        assert_eq!(reported, GREETING.bytes());
    }
}
