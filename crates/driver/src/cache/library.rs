//! Keeps what other tools work out from `std` alone, so that they do it once per compiler.

use riddle_base::Db;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::inputs::Inputs;
use super::{COMPILER, Cache, Key};
use crate::STD_ROOT;

impl Cache {
    /// The value that is kept under `name`, or else what `compute` gives. That may depend on
    /// nothing but the compiler and the sources of `std`.
    pub fn for_std<T: Serialize + DeserializeOwned>(
        &self,
        db: &dyn Db,
        name: &str,
        compute: impl FnOnce() -> T,
    ) -> T {
        let key = Key::of(&(COMPILER, crate::sources::std_directory(), name));
        let kept = self.load(key).filter(|(inputs, _): &(Inputs, T)| inputs.changed(db).is_empty());
        kept.map_or_else(
            || {
                let value = compute();
                self.save(key, &(Inputs::read_by(db, |path| path.starts_with(STD_ROOT)), &value));
                value
            },
            |(_, value)| value,
        )
    }
}
