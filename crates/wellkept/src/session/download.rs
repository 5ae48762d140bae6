//! Downloads a model from the hub that the environment names, with a progress bar.

use wellkept_core::{Download, Result, Vault};

use super::{Session, variable};
use crate::render::terminal::progress_bar;

pub(crate) fn download(vault: &Vault, model: Download, progress: &mut dyn FnMut(&str, u64, u64)) -> Result<()> {
    vault.clone().with_hub_token(variable("HF_TOKEN")).download(model, variable("HF_ENDPOINT").as_deref(), progress)
}

impl Session {
    /// Fetches a model unless it is there. Search works by words without it, so a failure is returned as a notice.
    pub(crate) fn download(&self, model: Download) -> Option<String> {
        let mut bar = None;
        let outcome = download(&self.vault, model, &mut |name, done, total| {
            let start = || {
                self.notices(&[format!("Downloading {name} ({} MB), once.", total / 1_000_000)]);
                progress_bar("{bar:30} {decimal_bytes} of {decimal_total_bytes}, {eta} left", total)
            };
            bar.get_or_insert_with(start).set_position(done);
        });
        outcome.err().map(|cause| format!("No model was fetched: {cause}"))
    }
}
