//! Which encoder the vault uses, and getting hold of it. Only [`Vault::download`] ever reaches the network.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use wellkept_encoder::{ENGLISH, Encoder, Hub, MULTILINGUAL, Published, RERANKER, Reranker};

use crate::id::fingerprint;
use crate::store::settings::Config;
use crate::{Error, Result, Vault};

/// Turns texts into unit vectors of one length, which lie close together when the texts mean much the same.
pub trait Embed: Send + Sync {
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>>;

    /// For a few short texts that somebody is waiting on.
    fn embed_questions(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.embed(texts)
    }

    /// Whether it is a real word, as far as the encoder can tell.
    fn knows(&self, _word: &str) -> bool {
        false
    }
}

impl Embed for Encoder {
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        Ok(Encoder::embed(self, texts)?)
    }

    fn embed_questions(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        Ok(Encoder::embed_questions(self, texts)?)
    }

    fn knows(&self, word: &str) -> bool {
        Encoder::knows(self, word)
    }
}

#[doc(hidden)]
impl From<wellkept_encoder::Error> for Error {
    fn from(cause: wellkept_encoder::Error) -> Self {
        let next = match cause {
            wellkept_encoder::Error::Download { .. } => {
                "Run `kept index` to go on from there, or set HF_ENDPOINT to a mirror"
            }
            _ => "Check `model` under [recall] in kept.toml, or delete the file and run `kept index`",
        };
        Self::invalid(format!("{cause}. {next}."))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Download {
    /// The sentence encoder that the vault's settings name.
    Encoder,
    Reranker,
}

#[derive(Clone)]
pub(crate) struct Model {
    /// Names the folder of its vectors, so that another model starts afresh.
    pub key: String,
    pub encoder: Arc<dyn Embed>,
}

#[derive(Clone, Default)]
pub(crate) struct Models {
    folder: Option<PathBuf>,
    hub_token: Option<String>,
    handed_in: Option<Model>,
    loaded: Arc<Mutex<Option<Model>>>,
}

enum Choice {
    Off,
    Published(&'static Published),
    Folder(PathBuf),
}

impl Vault {
    /// Says where downloaded models are kept. Without it, only a model in a folder that the settings name is used.
    pub fn with_models_in(mut self, folder: PathBuf) -> Self {
        self.models.folder = Some(folder);
        self
    }

    /// Gives the token that downloads are made with. Hugging Face needs none, but a company's mirror may.
    pub fn with_hub_token(mut self, token: Option<String>) -> Self {
        self.models.hub_token = token;
        self
    }

    /// Uses this encoder whatever the settings say. Vectors are made again when its name changes.
    pub fn with_encoder(mut self, name: &str, encoder: Arc<dyn Embed>) -> Self {
        self.models.handed_in = Some(Model { key: format!("own-{:016x}", fingerprint(&[name])), encoder });
        self
    }

    /// Fetches a model unless it is there, from Hugging Face or the mirror at `endpoint`.
    /// `progress` is told the model's name, the bytes so far and the bytes in all.
    pub fn download(
        &self,
        which: Download,
        endpoint: Option<&str>,
        progress: &mut dyn FnMut(&str, u64, u64),
    ) -> Result<()> {
        let published = match (which, self.choice()?) {
            (Download::Reranker, _) => &RERANKER,
            (Download::Encoder, Choice::Published(published)) => published,
            (Download::Encoder, _) => return Ok(()),
        };
        let homeless = || Error::invalid("there is no cache folder to keep a model in. Set HOME.");
        let report = |bytes| progress(published.name(), bytes, published.bytes());
        Ok(published.download(
            &Hub::new(endpoint, self.models.hub_token.as_deref()),
            self.models.folder.as_ref().ok_or_else(homeless)?,
            report,
        )?)
    }

    /// The size in bytes of the chosen encoder, if it has yet to be downloaded.
    pub fn missing_encoder(&self) -> Option<u64> {
        let Ok(Choice::Published(published)) = self.choice() else { return None };
        self.models.folder.as_ref().filter(|models| !published.is_in(models)).map(|_| published.bytes())
    }

    fn choice(&self) -> Result<Choice> {
        let Some(name) = Config::read(&self.files)?.recall.model.clone() else {
            return Ok(Choice::Published(&ENGLISH));
        };
        let is = |word: &str| name.trim().rsplit('/').next().is_some_and(|last| last.eq_ignore_ascii_case(word));
        let in_home = name.strip_prefix("~/").zip(self.files.home.as_ref()).map(|(rest, home)| home.join(rest));
        let folder = in_home.unwrap_or_else(|| self.folder().join(&name));
        Ok(match () {
            () if name.trim().eq_ignore_ascii_case("none") => Choice::Off,
            () if folder.is_dir() => Choice::Folder(folder),
            () if is("english") || is(ENGLISH.name()) => Choice::Published(&ENGLISH),
            () if is("multilingual") || is(MULTILINGUAL.name()) => Choice::Published(&MULTILINGUAL),
            () => {
                return Err(Error::invalid(format!(
                    "the model {name:?} in kept.toml is not known. Write \"english\", \"multilingual\", \"none\" or a folder."
                )));
            }
        })
    }

    /// The key of the chosen model's vectors, and its folder. The error says why there is none.
    pub(crate) fn find_model(&self) -> Result<(String, PathBuf)> {
        if let Some(model) = &self.models.handed_in {
            return Ok((model.key.clone(), PathBuf::new()));
        }
        match self.choice()? {
            Choice::Off => Err(Error::refused("the model is set to \"none\" in kept.toml.")),
            Choice::Published(published) => {
                Ok((published.name().to_owned(), self.downloaded(published, "kept index")?))
            }
            Choice::Folder(folder) => Ok((local_key(&folder)?, folder)),
        }
    }

    /// Opens the chosen model, once for as long as it stays chosen.
    pub(crate) fn model(&self) -> Result<Model> {
        self.find_model().and_then(|(key, folder)| self.open_model(key, &folder))
    }

    /// Opens the model on another thread, since that takes as long as searching the words does.
    pub(crate) fn prepare_model(&self) {
        let is_closed = self.models.loaded.try_lock().is_ok_and(|loaded| loaded.is_none());
        if is_closed && self.models.handed_in.is_none() {
            let vault = self.clone();
            std::thread::Builder::new().spawn(move || vault.model().ok()).ok();
        }
    }

    /// The model with this key, if it is a published one that is still on this machine and models are not turned off.
    pub(crate) fn published_model(&self, key: &str) -> Option<Result<Model>> {
        let published = [&ENGLISH, &MULTILINGUAL].into_iter().find(|published| published.name() == key)?;
        let folder = self.downloaded(published, "kept index").ok()?;
        (!matches!(self.choice().ok()?, Choice::Off)).then(|| self.open_model(key.to_owned(), &folder))
    }

    fn open_model(&self, key: String, folder: &Path) -> Result<Model> {
        let mut loaded = self.models.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        match self.models.handed_in.as_ref().or(loaded.as_ref()).filter(|model| model.key == key) {
            Some(model) => Ok(model.clone()),
            None => Ok(loaded.insert(Model { key, encoder: Arc::new(Encoder::open(folder)?) }).clone()),
        }
    }

    pub(crate) fn reranker(&self) -> Result<Reranker> {
        Ok(Reranker::open(&self.downloaded(&RERANKER, "kept index --reranker")?)?)
    }

    fn downloaded(&self, published: &Published, command: &str) -> Result<PathBuf> {
        let models = self.models.folder.as_ref().filter(|models| published.is_in(models));
        models.map(|models| published.folder(models)).ok_or_else(|| {
            let megabytes = published.bytes() / 1_000_000;
            Error::not_found(format!("the model has not been downloaded. `{command}` fetches it ({megabytes} MB)."))
        })
    }
}

/// Changes when the weights in a folder are replaced.
fn local_key(folder: &Path) -> Result<String> {
    let weights = folder.join("model.safetensors");
    let found = std::fs::metadata(&weights).map_err(Error::at(&weights))?;
    let identity = format!("{} {} {:?}", folder.display(), found.len(), found.modified().ok());
    Ok(format!("local-{:016x}", fingerprint(&[&identity])))
}
