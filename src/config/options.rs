use std::collections::BTreeMap;
use std::fmt;

use crate::Encoding;
use crate::hash::Seed;
use crate::text::config_text;

/// What the host knows and the config does not.
#[derive(Clone)]
pub struct Options {
    pub(crate) seed: Seed,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) pipelines: Vec<String>,
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    pub(crate) is_lenient: bool,
    /// Which of several configs in one manifest.
    pub(crate) config_index: Option<usize>,
    pub(crate) can_hold: bool,
    pub(crate) max_batch_bytes: usize,
    pub(crate) output_encoding: Option<Encoding>,
    pub(crate) instance_id: Option<String>,
    pub(crate) journal: bool,
}

impl Options {
    /// `seed` should be random: it keys the hash tables, so that chosen trace ids cannot slow them.
    /// Output does not depend on it.
    pub fn new(seed: u64) -> Self {
        Self {
            seed: Seed(seed),
            env: BTreeMap::new(),
            pipelines: Vec::new(),
            files: BTreeMap::new(),
            is_lenient: false,
            config_index: None,
            can_hold: true,
            max_batch_bytes: 4 << 20,
            output_encoding: None,
            instance_id: None,
            journal: false,
        }
    }

    /// Gives `${env:NAME}` a value.
    pub fn set_env(&mut self, name: impl Into<String>, value: impl Into<String>) -> &mut Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Chooses one of several `service.pipelines` of a signal, such as `traces/llm`. Call it once for
    /// each signal that has several.
    pub fn select_pipeline(&mut self, name: impl Into<String>) -> &mut Self {
        self.pipelines.push(name.into());
        self
    }

    /// Supplies one of the files that [`Pipeline::named_files`](crate::Pipeline::named_files) lists, in
    /// UTF-8 or UTF-16.
    pub fn set_file(&mut self, name: impl Into<String>, contents: Vec<u8>) -> &mut Self {
        self.files.insert(name.into(), config_text(&contents).into_bytes());
        self
    }

    /// A supplied file's number, which positions in it carry, and its contents.
    pub(crate) fn file(&self, name: &str) -> Option<(u32, &[u8])> {
        let mut files = (1..).zip(&self.files);
        files.find(|(_, (own, _))| *own == name).map(|(number, (_, contents))| (number, contents.as_slice()))
    }

    /// Empty for 0, which is the config itself.
    pub(crate) fn file_name(&self, number: u32) -> &str {
        number
            .checked_sub(1)
            .and_then(|index| self.files.keys().nth(index as usize))
            .map_or("", String::as_str)
    }

    /// Loads a config as [`check`](crate::check()) does, to try it out. A processor that only the Collector
    /// has is left out, with the note `not_run`; an unset variable gets a stand-in, with the warning
    /// `env_unset`; a `spansieve` processor runs its own config; and of several pipelines for a signal, the
    /// first is the default. The output can lack work that the config asks for, so never send it on.
    pub fn set_lenient(&mut self, is_lenient: bool) -> &mut Self {
        self.is_lenient = is_lenient;
        self
    }

    /// Pass false if the host has no timer or cannot drain at shutdown. `decision_wait` then defaults
    /// to 0, and a config that would hold data is refused.
    pub fn set_can_hold(&mut self, can_hold: bool) -> &mut Self {
        self.can_hold = can_hold;
        self
    }

    /// The size, as protobuf, above which an output batch is split. The default is 4 MiB.
    pub fn set_max_batch_bytes(&mut self, bytes: usize) -> &mut Self {
        self.max_batch_bytes = bytes;
        self
    }

    /// The default is the encoding of the latest input batch.
    pub fn set_output_encoding(&mut self, encoding: Encoding) -> &mut Self {
        self.output_encoding = Some(encoding);
        self
    }

    /// Pass true if the host stores a [journal](crate::Pipeline::sync_journal). A config that would write
    /// prompts to it without choosing to is then refused.
    pub fn set_journal(&mut self, journal: bool) -> &mut Self {
        self.journal = journal;
        self
    }

    /// What tells this pipeline from its replicas. Derived metrics carry it as `service.instance.id`,
    /// unless the config gives another.
    pub fn set_instance_id(&mut self, id: impl Into<String>) -> &mut Self {
        self.instance_id = Some(id.into());
        self
    }
}

/// Environment values can be secrets, so only their names are shown.
impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("env", &self.env.keys())
            .field("pipelines", &self.pipelines)
            .field("files", &self.files.keys())
            .finish_non_exhaustive()
    }
}
