// Panics that unwind through destructors, a match and a thread.
use std::panic;

struct Noisy(u32);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("drop {} {}", self.0, std::thread::panicking());
    }
}

#[inline(never)]
fn descend(depth: u32, key: u32) -> u32 {
    let _guard = Noisy(depth);
    match (depth, key % 6) {
        (0, 0) => panic!("key {key}"),
        (0, 1) => vec![1, 2][key as usize % 7],
        (0, 2) => 100 / (key % 4),
        (0, 3) => "x".parse().unwrap(),
        (0, _) => key,
        _ => descend(depth - 1, key) * 3,
    }
}

fn main() {
    panic::set_hook(Box::new(|info| println!("{info}")));
    for key in 0..30 {
        println!("{:?}", panic::catch_unwind(|| descend(key % 4, key)).ok());
    }
    println!("{}", std::thread::spawn(|| descend(2, 0)).join().is_err());
}
