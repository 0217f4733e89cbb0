// Choosing GPUs for a job, and measuring it.
#include <gpuscope/summary.hpp>
#include <memory>

#include "c_api/document.hpp"
#include "c_api/options.hpp"
#include "pick/pick_json.hpp"
#include "summary/summary_json.hpp"

struct gpuscope_meter {
  gpuscope::Meter meter;
};

struct gpuscope_reservation {
  gpuscope::Reservation reservation;
};

using namespace gpuscope;
using namespace gpuscope::c_api;

int gpuscope_meter_new(uint32_t interval_ms, const gpuscope_options* options, gpuscope_meter** meter) {
  return create(meter, [&] { return Meter(meter_options(options, interval_ms)); });
}

int gpuscope_meter_finish(gpuscope_meter* meter, gpuscope_document** summary) {
  return create(summary, [&] { return recording::to_json(not_null(meter, "the meter")->meter.finish()); });
}

void gpuscope_meter_free(gpuscope_meter* meter) { delete meter; }

int gpuscope_pick(const gpuscope_options* options, int (*keep_waiting)(void* context), void* context,
                  gpuscope_document** choice, gpuscope_reservation** reservation) {
  return create(choice, [&] {
    not_null(reservation, "the reservation");
    Options all_gpus = system_options(options, MetricSet::defaults());
    PickOptions wishes = options != nullptr ? options->pick : PickOptions{};
    wishes.devices.swap(all_gpus.devices);
    if (keep_waiting != nullptr) wishes.keep_waiting = [&](const std::string&) { return keep_waiting(context) != 0; };
    System system(all_gpus);
    Pick picked = pick(system, wishes);
    Json document = pick_json(picked, picked.visible_devices());
    *reservation = new gpuscope_reservation{std::move(picked.reservation)};
    return document;
  });
}

void gpuscope_reservation_free(gpuscope_reservation* reservation) { delete reservation; }
