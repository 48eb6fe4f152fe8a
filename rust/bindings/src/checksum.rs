//! `echolex._core.crc32`. Every stored file is checked whenever it is read, and zlib's is several times slower.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

/// Below this, giving up the GIL and waiting for it again would take longer than the work.
const LONG_BYTES: usize = 1 << 20;

/// The CRC-32 of some bytes that follow others whose CRC-32 is `before`.
#[pyfunction]
pub fn crc32(bytes: PyReadonlyArray1<u8>, before: u32) -> PyResult<u32> {
    let (py, bytes, mut hasher) =
        (bytes.py(), bytes.as_slice()?, crc32fast::Hasher::new_with_initial(before));
    if bytes.len() < LONG_BYTES {
        hasher.update(bytes)
    } else {
        py.detach(|| hasher.update(bytes))
    }
    Ok(hasher.finalize())
}
