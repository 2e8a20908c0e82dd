#include <stdint.h>

#define LARGE 1000

struct Tick { int32_t price, volume; };
struct Run { int64_t first_volume, total_volume, turnover, mean_price; };

static void take_in(Tick tick, Run &run) {
    run.total_volume += tick.volume;
    run.turnover += (int64_t)tick.price * tick.volume;
}

bool opens(Tick tick, Run &run) {
    run.first_volume = tick.volume;
    take_in(tick, run);
    return tick.volume > LARGE;
}

bool holds_up(Tick tick, Run &run) {
    take_in(tick, run);
    run.mean_price = run.turnover / run.total_volume;
    return tick.price > run.mean_price;
}

bool fades(Tick tick, Run &run) {
    return tick.volume < 0.8 * run.first_volume;
}
