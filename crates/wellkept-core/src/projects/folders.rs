//! Where a project's work was done, for a front end that is not run in the project's folder.

use std::path::Path;

use crate::domain::project::Project;
use crate::{Caller, Filter, Person, Result};

impl Caller {
    /// The folders of the conversations asked for, each with how many took place there, the latest first.
    pub fn folders(&self, filter: &Filter) -> Result<Vec<(String, usize)>> {
        self.read(filter, |snapshot| {
            let mut folders = Vec::<(String, usize)>::new();
            for conversation in &snapshot.recent_conversations()? {
                let Some(folder) = snapshot.digest(conversation)?.folder else { continue };
                match folders.iter_mut().find(|(known, _)| *known == folder) {
                    Some((_, count)) => *count += 1,
                    None => folders.push((folder, 1)),
                }
            }
            Ok(folders)
        })
    }
}

impl Person {
    /// The person at work in the project: where they are, or else in the latest of its folders that is still there.
    pub fn working_in(&self, project: &str) -> Result<Person> {
        let folder = self.read(&Filter { project: Some(project.to_owned()), ..Filter::default() }, |snapshot| {
            if snapshot.worktree().is_some() {
                return Ok(self.folder.clone());
            }
            for conversation in &snapshot.recent_conversations()? {
                // Another repository may have taken the folder's place since.
                let is_its_own = |folder: &String| {
                    let there = || Project::of_folder_under(Path::new(folder), None, self.home());
                    Path::new(folder).is_dir() && Some(snapshot.projects.main(there().id())) == conversation.project
                };
                if let Some(folder) = snapshot.digest(conversation)?.folder.filter(is_its_own) {
                    return Ok(Some(folder.into()));
                }
            }
            Ok(None)
        })?;
        Ok(self.vault.person(folder.as_deref()))
    }
}
