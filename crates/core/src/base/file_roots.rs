//! The folders in which a model's calls may read and write.

use std::path::{Path, PathBuf};

use super::files::resolve;
use super::{Caller, Config, Error, Result, platform};

/// Folders that the caller adds, separated as in `PATH`. The MCP server puts its client's roots here.
pub const ROOTS_VARIABLE: &str = "TABWRIGHT_ROOTS";
/// In the user's home folder.
const OUTPUT_FOLDER: &str = "tabwright-files";

pub(super) struct FileRoots {
    /// The working folder and the client's roots, without any that would open the whole home folder.
    of_client: Vec<PathBuf>,
    output: Option<PathBuf>,
    configured: Vec<PathBuf>,
}

impl FileRoots {
    pub fn of(caller: &Caller, config: &Config) -> Self {
        let user_home = caller.var("HOME").and_then(|home| Path::new(home).canonicalize().ok());
        let is_narrow = |folder: &PathBuf| {
            folder.parent().is_some()
                && !user_home.as_ref().is_some_and(|home| is_inside(home, folder))
        };
        let real = |folder: &PathBuf| caller.path(folder).canonicalize().ok();
        let added = caller.var(ROOTS_VARIABLE).into_iter().flat_map(std::env::split_paths);
        let added = added.filter(|folder| !folder.as_os_str().is_empty());
        let of_client =
            [caller.cwd.clone()].into_iter().chain(added).filter_map(|folder| real(&folder));
        Self {
            of_client: of_client.filter(is_narrow).collect(),
            output: user_home
                .as_ref()
                .and_then(|home| resolve(&home.join(OUTPUT_FOLDER)))
                .filter(is_narrow),
            configured: config.files.roots.iter().filter_map(real).collect(),
        }
    }

    pub fn contain(&self, real: &Path) -> bool {
        let mut all = self.of_client.iter().chain(&self.output).chain(&self.configured);
        all.any(|root| is_inside(real, root))
    }

    /// Where a relative path starts.
    pub fn base(&self) -> Option<&PathBuf> {
        self.of_client.first().or(self.output.as_ref())
    }

    /// The output folder is made when it is first used.
    pub fn make_output_folder_for(&self, real: &Path) -> Result<()> {
        let needed = self.output.as_ref().filter(|output| real.starts_with(output));
        needed.map_or(Ok(()), |output| {
            platform::make_private_dir(output).map_err(Error::io("create", output))
        })
    }
}

/// Compares folders by identity too, as a file system that ignores case has many names for each.
pub(super) fn is_inside(path: &Path, folder: &Path) -> bool {
    path.starts_with(folder) || path.ancestors().any(|above| platform::is_same_file(above, folder))
}
