/* Launches an executable graph by submitting its nodes to streams.
 *
 * Neighbours in a lane become one work item, a sequence, so a chain of kernels costs one submission. A launch
 * holds all that it runs, and the executable may be changed or destroyed as soon as the call returns. */
#include "runtime/device/executable.h"

#include "runtime/device/capture.h"
#include "runtime/device/graph_memory.h"
#include "runtime/device/host.h"
#include "runtime/device/transfer.h"
#include "runtime/tools/hooks.h"

#include <stdlib.h>

/* Sequences */

typedef struct {
    oc_work *work;
    oc_context *context; /* null for that of the stream */
} item;

typedef struct {
    item *items;
    size_t count, capacity;
} item_list;

typedef struct {
    oc_work work;
    item_list list;
} sequence;

/* Takes the work, even on failure. */
static oc_result append(item_list *list, void *work, oc_context *context)
{
    OC_REQUIRE(work, OUT_OF_MEMORY);
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 8;
        item *items = reallocarray(list->items, capacity, sizeof *items);
        if (!items) {
            oc_work_release(work);
            return OC_CUDA_OUT_OF_MEMORY;
        }
        *list = (item_list){items, list->count, capacity};
    }
    list->items[list->count++] = (item){work, context};
    return OC_CUDA_SUCCESS;
}

static oc_result run_list(const item_list *list, oc_context *stream_context)
{
    for (size_t i = 0; i < list->count; i++) {
        oc_context *context = list->items[i].context ? list->items[i].context : stream_context;
        OC_REQUIRE(context->active, CONTEXT_IS_DESTROYED);
        oc_work_run(list->items[i].work, context);
        OC_CHECK(context->fault);
    }
    return stream_context->fault;
}

static void release_list(item_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        oc_work_release(list->items[i].work);
    free(list->items);
    *list = (item_list){0};
}

static oc_result run_sequence(oc_work *work, oc_context *context)
{
    return run_list(&((sequence *)work)->list, context);
}

static void finish_sequence(oc_work *work)
{
    release_list(&((sequence *)work)->list);
}

/* Holdings */

typedef struct {
    oc_work work;
    size_t count;
    oc_counted *objects[];
} holdings;

static oc_result reset_conditions(oc_work *work, oc_context *context)
{
    (void)context;
    const holdings *held = (const holdings *)work;
    for (size_t i = 0; i < held->count; i++) {
        oc_condition *condition = (oc_condition *)held->objects[i];
        if (held->objects[i]->object.type == &oc_condition_type && condition->resets)
            condition->value = condition->initial_value;
    }
    return OC_CUDA_SUCCESS;
}

static void finish_holdings(oc_work *work)
{
    const holdings *held = (const holdings *)work;
    for (size_t i = 0; i < held->count; i++)
        oc_counted_drop(held->objects[i], 1);
}

/* Counts them, and takes a use of each if `held` is not null. */
static size_t gather(const oc_graph *graph, holdings *held)
{
    size_t count = graph->holding_count;
    for (size_t i = 0; held && i < graph->holding_count; i++) {
        graph->holdings[i].object->uses++;
        held->objects[held->count++] = graph->holdings[i].object;
    }
    for (size_t i = 0; i < graph->node_count; i++)
        for (uint32_t j = 0; j < graph->nodes[i]->action.body_count; j++)
            count += gather(graph->nodes[i]->action.bodies[j], held);
    return count;
}

oc_result oc_holdings_create(const oc_graph *graph, oc_work **work)
{
    static const oc_work_type type = {.run = reset_conditions, .finish = finish_holdings};
    size_t count = gather(graph, NULL);
    *work = count ? oc_work_create(&type, sizeof(holdings) + count * sizeof(oc_counted *)) : NULL;
    OC_REQUIRE(*work || !count, OUT_OF_MEMORY);
    if (count)
        gather(graph, (holdings *)*work);
    return OC_CUDA_SUCCESS;
}

/* The last item of a launch, which keeps the holdings until its turn. */
static oc_result submit_ending(oc_stream *stream, oc_work *held)
{
    static const oc_work_type type = {.run = oc_work_do_nothing, .finish = finish_sequence};
    sequence *ending = oc_work_create(&type, sizeof *ending);
    OC_REQUIRE(ending, OUT_OF_MEMORY);
    oc_result result = append(&ending->list, oc_work_retain(held), NULL);
    oc_result submitted = oc_stream_submit(stream, ending, NULL);
    return result != OC_CUDA_SUCCESS ? result : submitted;
}

/* Conditional nodes */

typedef struct {
    oc_work work;
    oc_condition *condition;
    oc_condition_kind kind;
    uint32_t body_count;
    item_list bodies[];
} choice;

static oc_result run_choice(oc_work *work, oc_context *context)
{
    const choice *node = (const choice *)work;
    if (node->kind == OC_CONDITION_WHILE) {
        while (node->condition->value)
            OC_CHECK(run_list(&node->bodies[0], context));
        return OC_CUDA_SUCCESS;
    }
    uint32_t value = node->condition->value, chosen = node->kind == OC_CONDITION_IF ? !value : value;
    return chosen < node->body_count ? run_list(&node->bodies[chosen], context) : OC_CUDA_SUCCESS;
}

static void finish_choice(oc_work *work)
{
    choice *node = (choice *)work;
    for (uint32_t i = 0; i < node->body_count; i++)
        release_list(&node->bodies[i]);
    oc_counted_drop(&node->condition->counted, 1);
}

static oc_result list_step(item_list *list, const oc_step *step);

static oc_result list_schedule(item_list *list, const oc_schedule *schedule)
{
    for (size_t i = 0; i < schedule->count; i++)
        OC_CHECK(list_step(list, &schedule->steps[schedule->order[i]]));
    return OC_CUDA_SUCCESS;
}

static oc_result list_choice(item_list *list, const oc_step *step)
{
    static const oc_work_type type = {.run = run_choice, .finish = finish_choice};
    const oc_action *action = &step->node->action;
    choice *node = oc_work_create(&type, sizeof *node + action->body_count * sizeof(item_list));
    OC_REQUIRE(node, OUT_OF_MEMORY);
    action->condition->counted.uses++;
    node->condition = action->condition;
    node->kind = action->condition_kind;
    node->body_count = action->body_count;
    OC_CHECK(append(list, node, NULL));
    for (uint32_t i = 0; i < action->body_count; i++)
        OC_CHECK(list_schedule(&node->bodies[i], &step->bodies[i]));
    return OC_CUDA_SUCCESS;
}

/* For a node that needs nothing of a stream. */
static oc_result list_step(item_list *list, const oc_step *step)
{
    const oc_action *action = &step->node->action;
    switch (action->type) {
    case OC_NODE_GRAPH: return list_schedule(list, step->bodies);
    case OC_NODE_CONDITIONAL: return list_choice(list, step);
    case OC_NODE_MEM_ALLOC: oc_graph_memory_allocate(action->memory); return OC_CUDA_SUCCESS;
    case OC_NODE_MEM_FREE: return append(list, oc_graph_memory_free(action->memory), NULL);
    default:
        if (!action->work || step->node->disabled)
            return OC_CUDA_SUCCESS;
        return append(list, oc_work_retain(action->work), action->context);
    }
}

/* Lanes */

typedef struct {
    oc_stream *stream;
    item_list unsent;
    oc_milestone end; /* of the last that was sent */
} lane;

static void set_milestone(oc_milestone *milestone, oc_milestone value)
{
    if (value.work)
        oc_work_retain(value.work);
    oc_work_release(milestone->work);
    *milestone = value;
}

static oc_result await(oc_stream *follower, oc_stream *leader, oc_milestone milestone)
{
    if (milestone.work)
        oc_tools_await_work(follower, milestone.work);
    return oc_stream_follow(follower, leader, milestone.position);
}

static oc_result send(lane *to)
{
    static const oc_work_type type = {.run = run_sequence, .finish = finish_sequence};
    if (!to->unsent.count && !oc_tools_active())
        return oc_stream_next_start(to->stream, &to->end.position);
    sequence *work = oc_work_create(&type, sizeof *work);
    OC_REQUIRE(work, OUT_OF_MEMORY);
    work->list = to->unsent;
    to->unsent = (item_list){0};
    if (oc_tools_active())
        set_milestone(&to->end, (oc_milestone){0, &work->work});
    return oc_stream_submit(to->stream, work, &to->end.position);
}

static oc_result follow(lane *follower, const lane *leader, oc_milestone milestone)
{
    OC_CHECK(send(follower));
    return await(follower->stream, leader->stream, milestone);
}

static void close_lane(lane *closed)
{
    release_list(&closed->unsent);
    oc_work_release(closed->end.work);
}

static oc_result submit_schedule(oc_schedule *schedule, lane *trunk);

static oc_result submit_step(oc_step *step, lane *to)
{
    const oc_action *action = &step->node->action;
    if (action->type == OC_NODE_GRAPH)
        return submit_schedule(step->bodies, to);
    if (!action->event)
        return list_step(&to->unsent, step);
    OC_CHECK(send(to));
    return action->type == OC_NODE_EVENT_RECORD ? oc_event_record(action->event, to->stream)
                                                : oc_event_precede(action->event, to->stream);
}

/* A lane's stream has no handle, and is made again if the launch is in another context. */
static oc_result open_lane(oc_stream **kept, const lane *trunk, lane *opened)
{
    oc_context *context = trunk->stream->object.context;
    if (!*kept || (*kept)->object.context != context) {
        oc_object_release(*kept);
        *kept = NULL;
        OC_CHECK(oc_stream_create_private(context, kept));
    }
    opened->stream = *kept;
    return follow(opened, trunk, trunk->end);
}

static oc_result submit_lanes(oc_schedule *schedule, lane *const *lanes)
{
    if (schedule->lane_count > 1)
        OC_CHECK(send(lanes[0]));
    for (uint32_t i = 1; i < schedule->lane_count; i++)
        OC_CHECK(open_lane(&schedule->lanes[i], lanes[0], lanes[i]));
    for (size_t i = 0; i < schedule->count; i++) {
        oc_step *step = &schedule->steps[schedule->order[i]];
        for (size_t j = 0; j < step->node->before.count; j++) {
            const oc_step *earlier = &schedule->steps[step->node->before.nodes[j]->index];
            if (earlier->lane != step->lane)
                OC_CHECK(follow(lanes[step->lane], lanes[earlier->lane], earlier->end));
        }
        OC_CHECK(submit_step(step, lanes[step->lane]));
        if (step->is_awaited) {
            OC_CHECK(send(lanes[step->lane]));
            set_milestone(&step->end, lanes[step->lane]->end);
        }
    }
    for (uint32_t i = 1; i < schedule->lane_count; i++) {
        OC_CHECK(send(lanes[i]));
        OC_CHECK(follow(lanes[0], lanes[i], lanes[i]->end));
    }
    return OC_CUDA_SUCCESS;
}

static oc_result submit_schedule(oc_schedule *schedule, lane *trunk)
{
    lane branches[OC_MOST_LANES] = {0}, *lanes[OC_MOST_LANES] = {trunk};
    for (uint32_t i = 1; i < OC_MOST_LANES; i++)
        lanes[i] = &branches[i];
    oc_result result = submit_lanes(schedule, lanes);
    for (uint32_t i = 1; i < schedule->lane_count; i++)
        close_lane(&branches[i]);
    return result;
}

/* Launches */

#define REFUSE(id, reason) (oc_result_explain("error: cannot launch a graph: " reason), OC_CUDA_##id)

static oc_result check_action(const oc_action *action, uint64_t launch, bool auto_free)
{
    if (action->context && (!action->context->active || action->context->id != action->context_id))
        return REFUSE(CONTEXT_IS_DESTROYED, "the context of a node has been destroyed or reset");
    if (action->work && oc_transfer_check(action->work) != OC_CUDA_SUCCESS)
        return REFUSE(INVALID_VALUE, "a copy or fill is of memory that is not allocated");
    if (action->type == OC_NODE_MEM_ALLOC && oc_graph_memory_rehearse(action->memory, launch, true) &&
        !auto_free)
        return REFUSE(INVALID_VALUE, "what it allocated before has not been freed");
    if (action->type == OC_NODE_MEM_FREE && !oc_graph_memory_rehearse(action->memory, launch, false))
        return REFUSE(INVALID_VALUE, "it frees memory that is not allocated");
    return OC_CUDA_SUCCESS;
}

/* Finds what would go wrong before anything is submitted. */
static oc_result check_schedule(const oc_schedule *schedule, uint64_t launch, bool auto_free)
{
    for (size_t i = 0; i < schedule->count; i++) {
        const oc_step *step = &schedule->steps[schedule->order[i]];
        if (!step->node->disabled)
            OC_CHECK(check_action(&step->node->action, launch, auto_free));
        for (uint32_t j = 0; j < step->node->action.body_count; j++)
            OC_CHECK(check_schedule(&step->bodies[j], launch, auto_free));
    }
    return OC_CUDA_SUCCESS;
}

static oc_result launch(oc_executable *executable, lane *trunk)
{
    oc_stream *stream = trunk->stream;
    OC_CHECK(check_schedule(&executable->schedule, oc_unique_id(),
                            executable->flags & OC_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
    if (executable->last_stream)
        OC_CHECK(await(stream, executable->last_stream, executable->last_end));
    if (executable->holdings)
        OC_CHECK(append(&trunk->unsent, oc_work_retain(executable->holdings), NULL));
    OC_CHECK(submit_schedule(&executable->schedule, trunk));
    OC_CHECK(send(trunk));
    oc_object_retain(stream);
    oc_object_release(executable->last_stream);
    executable->last_stream = stream;
    set_milestone(&executable->last_end, trunk->end);
    return executable->holdings ? submit_ending(stream, executable->holdings) : OC_CUDA_SUCCESS;
}

oc_result oc_executable_launch(oc_executable *executable, oc_stream *stream)
{
    lane trunk = {.stream = stream};
    OC_CHECK(oc_capture_exclude(stream));
    OC_CHECK(oc_executable_lock(executable));
    oc_result result = launch(executable, &trunk);
    oc_mutex_give(&executable->lock);
    close_lane(&trunk);
    OC_CHECK(result);
    return oc_platform.launches_block ? oc_stream_wait(stream, trunk.end.position) : OC_CUDA_SUCCESS;
}
