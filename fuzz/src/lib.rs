//! What the fuzz targets have in common.

pub mod oracle;
pub mod replay;
