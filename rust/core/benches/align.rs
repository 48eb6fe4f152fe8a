//! Cells per second of the alignment kernels on each back end, beside that back end's dot products alone.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use echolex_core::align::local::{self, Block, Settings};
use echolex_core::align::scan::{Example, Scanner};
use echolex_core::align::{Distance, Frames};
use echolex_core::simd::{Backend, GROUP, Group, Kernel, MAX_LANES, Vector};
use echolex_core::stop::Stop;

const WIDTH: usize = 48;
const REGION: u32 = 100;
const FRAMES: u32 = 8000;
const CELLS: usize = (FRAMES * FRAMES) as usize;

/// The dot products of `CELLS` cells and nothing else, all from registers or the nearest cache.
struct Peak;

impl Kernel for Peak {
    type Output = ();

    #[inline(always)]
    unsafe fn run<V: Vector>(self) {
        let columns = black_box([[1u8; GROUP * MAX_LANES]; WIDTH / GROUP]);
        let rows = black_box([1; 5]).map(|word| Group { whole: word, low: word, high: word });
        // SAFETY: the caller vouches for `V`, and each item of `columns` is as long as any back end reads.
        unsafe {
            let mut sums = [V::sums(0); 5];
            for _ in 0..CELLS / (V::LANES * sums.len()) {
                for columns in black_box(&columns) {
                    for place in 0..sums.len() {
                        sums[place] = V::dot(sums[place], columns.as_ptr(), rows[place]);
                    }
                }
            }
            for sum in sums {
                black_box(V::narrow(sum));
            }
        }
    }
}

fn kernels(criterion: &mut Criterion) {
    let mut rng = fastrand::Rng::with_seed(0);
    let values: Vec<i8> = (0..FRAMES as usize * WIDTH).map(|_| rng.i8(-24..=24)).collect();
    let edges: Vec<u32> = (0..=FRAMES).step_by(REGION as usize).collect();
    let frames = Frames::new(&values, WIDTH, &edges, Distance::Cosine).unwrap();
    let block = Block { frames, thresholds: &[20; FRAMES as usize] };
    let settings = Settings { gap: 12, least_score: 256, shortest: 10 };
    let examples: Vec<_> =
        (0..FRAMES as usize / 32).map(|n| Example::new(&frames, 32 * n..32 * (n + 1))).collect();
    let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();

    for backend in Backend::available() {
        let mut group = criterion.benchmark_group(backend.name());
        group.throughput(Throughput::Elements(CELLS as u64));
        group.bench_function("peak", |bencher| bencher.iter(|| backend.run(Peak)));
        group.bench_function("match", |bencher| {
            bencher.iter(|| {
                one_core.install(|| local::matches(backend, block, Some(block), settings, &Stop::default()))
            })
        });
        let mut scanner = Scanner::new(backend);
        scanner.load(&frames, (0..frames.region_count()).map(|region| frames.region(region)));
        group.bench_function("scan", |bencher| {
            bencher.iter(|| examples.iter().map(|example| scanner.scan(example).0[0]).max())
        });
    }
}

criterion_group!(benches, kernels);
criterion_main!(benches);
