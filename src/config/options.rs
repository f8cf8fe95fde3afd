use std::collections::BTreeMap;
use std::fmt;

use crate::Encoding;
use crate::hash::Seed;

/// What the host knows and the config does not.
#[derive(Clone)]
pub struct Options {
    pub(crate) seed: Seed,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) pipelines: Vec<String>,
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    pub(crate) can_hold: bool,
    pub(crate) max_batch_bytes: usize,
    pub(crate) output_encoding: Option<Encoding>,
    pub(crate) instance_id: Option<String>,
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
            can_hold: true,
            max_batch_bytes: 4 << 20,
            output_encoding: None,
            instance_id: None,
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

    /// Supplies one of the files that [`Pipeline::named_files`](crate::Pipeline::named_files) lists.
    pub fn set_file(&mut self, name: impl Into<String>, contents: Vec<u8>) -> &mut Self {
        self.files.insert(name.into(), contents);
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
