// Each lane adds its own amounts to the film.

fn pool_amounts(word: u32, own: Amounts) -> Amounts {
    return own;
}
