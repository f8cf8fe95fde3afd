//! MLflow's tracing.

use crate::genai::dialect::{ContentKeys, Dialect};

pub const DIALECT: Dialect = Dialect { content: CONTENT, ..Dialect::named("mlflow") };

const CONTENT: ContentKeys =
    ContentKeys { keys: "mlflow.spanInputs mlflow.spanOutputs", ..ContentKeys::NONE };
