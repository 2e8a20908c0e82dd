//! The file in which `weir encode` leaves the long texts for `weir decode`.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use weir_cli::{Usage, Workload};

const FORMAT_VERSION: u64 = 1;
const ENDING: &str = ".dictionary.json";

#[derive(Serialize, Deserialize)]
pub struct DictionaryFile {
    version: u64,
    /// The CRC-32 of the query's sources.
    query: u32,
    word_bits: u32,
    /// In the order of their numbers.
    texts: Vec<String>,
}

impl DictionaryFile {
    /// The texts that the workload has met so far.
    pub fn of(workload: &Workload) -> Self {
        let (plan, mut checksum) = (&workload.plans[0], crc32fast::Hasher::new());
        plan.sources.files().for_each(|(_, text)| checksum.update(text.as_bytes()));
        let texts = workload.texts.dictionary().numbered().map(str::to_owned).collect();
        DictionaryFile { version: FORMAT_VERSION, query: checksum.finalize(), word_bits: plan.word_bits, texts }
    }

    pub fn beside(beats: &Path) -> PathBuf {
        let mut path = beats.as_os_str().to_owned();
        path.push(ENDING);
        path.into()
    }

    fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Self> {
            let json: serde_json::Value = serde_json::from_reader(BufReader::new(File::open(path)?))?;
            let version = &json["version"];
            ensure!(*version == FORMAT_VERSION, "its version must be {FORMAT_VERSION}, not {version}");
            Ok(serde_json::from_value(json)?)
        };
        read().with_context(|| format!("cannot read the dictionary {}", path.display()))
    }

    fn extends(&self, own: &Self) -> bool {
        (self.query, self.word_bits) == (own.query, own.word_bits) && self.texts.starts_with(&own.texts)
    }

    /// Teaches the workload the texts of the `named` file, or else of the one for its query in `folder`, if any.
    pub fn restore(workload: &Workload, named: Option<&Path>, folder: &Path) -> Result<()> {
        let own = Self::of(workload);
        let file = match named {
            None => own.find(folder)?,
            Some(path) => {
                let file = Self::read(path)?;
                ensure!(file.extends(&own), "{} is the dictionary of another query or engine", path.display());
                Some(file)
            }
        };
        let mut dictionary = workload.texts.dictionary();
        for text in file.iter().flat_map(|file| &file.texts) {
            dictionary.encode(text);
        }
        Ok(())
    }

    fn find(&self, folder: &Path) -> Result<Option<Self>> {
        let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name()).filter(|name| name.to_string_lossy().ends_with(ENDING));
        let mut found: Option<(PathBuf, Self)> = None;
        for path in names.map(|name| folder.join(name)) {
            let Ok(file) = Self::read(&path) else { continue };
            match &found {
                _ if !file.extends(self) => {}
                Some((other, known)) if known.texts != file.texts => bail!(Usage(format!(
                    "{} and {} are both for this query; choose one with --dictionary",
                    other.display(),
                    path.display()
                ))),
                _ => found = Some((path, file)),
            }
        }
        Ok(found.map(|(_, file)| file))
    }
}
