//! `echolex._core`: checks arrays, releases the GIL and calls `echolex_core`.

mod align;
mod checksum;
mod graph;
mod kdr;
mod neural;
mod run;
mod score;
mod signal;
mod words;

use pyo3::prelude::*;

type Register = fn(&Bound<'_, PyModule>) -> PyResult<()>;

const SUBMODULES: &[(&str, Register)] = &[
    ("align", align::register),
    ("graph", graph::register),
    ("kdr", kdr::register),
    ("score", score::register),
    ("neural", neural::register),
    ("signal", signal::register),
    ("words", words::register),
];

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(checksum::crc32, module)?)?;
    for &(name, register) in SUBMODULES {
        let full_name = format!("echolex._core.{name}");
        let submodule = PyModule::new(py, &full_name)?;
        register(&submodule)?;
        module.add(name, &submodule)?;
        // An extension is not a package, so `import` finds a submodule only if it is listed here.
        py.import("sys")?.getattr("modules")?.set_item(full_name, submodule)?;
    }
    Ok(())
}
