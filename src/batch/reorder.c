#include "batch/reorder.h"

#include "base/error.h"

#include <stdlib.h>

enum {
    MOST_KEPT_BYTES = 1 << 20
};

static bool precedes(pgmb_place a, pgmb_place b)
{
    return a.model != b.model ? a.model < b.model : a.part < b.part;
}

static bool push_waiting(pgmb_reorder_buffer *reorder, pgmb_waiting_piece piece)
{
    if (!pgmb_array_reserve(&reorder->waiting, reorder->waiting.count + 1))
        return false;
    pgmb_waiting_piece *heap = reorder->waiting.items;
    size_t at = reorder->waiting.count++;
    for (; at > 0 && precedes(piece.place, heap[(at - 1) / 2].place); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = piece;
    return true;
}

static pgmb_waiting_piece pop_waiting(pgmb_reorder_buffer *reorder)
{
    pgmb_waiting_piece *heap = reorder->waiting.items;
    pgmb_waiting_piece first = heap[0];
    size_t count = --reorder->waiting.count;
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(heap[child + 1].place, heap[child].place);
        if (!precedes(heap[child].place, heap[count].place))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}

/* With the lock held. True if it is this piece's turn; the caller is then the one writer. */
static bool take_turn(pgmb_reorder_buffer *reorder, pgmb_place place)
{
    if (reorder->is_writing || precedes(reorder->due, place))
        return false;
    reorder->is_writing = true;
    reorder->due = place.is_last ? (pgmb_place){.model = place.model + 1}
                                 : (pgmb_place){.model = place.model, .part = place.part + 1};
    return true;
}

static pgmb_status write_spooled(pgmb_reorder_buffer *reorder, size_t offset, pgmb_error *err)
{
    pgmb_spool_frame frame;
    if (offset == 0)
        return PGMB_OK;
    PGMB_TRY(pgmb_spool_read(reorder->spool, offset, &frame, &reorder->buffer, err));
    PGMB_TRY(pgmb_result_writer_append(reorder->writer, reorder->buffer.bytes, frame.size, err));
    if (reorder->buffer.capacity > MOST_KEPT_BYTES)
        pgmb_sink_free(&reorder->buffer);
    return PGMB_OK;
}

/* The writer goes on while the next piece is there. On failure it never gives up its turn. */
static pgmb_status write_waiting(pgmb_reorder_buffer *reorder, pgmb_error *err)
{
    for (;;) {
        pthread_mutex_lock(&reorder->lock);
        reorder->is_writing = false;
        bool goes_on =
            reorder->waiting.count > 0 && take_turn(reorder, reorder->waiting.items[0].place);
        size_t offset = goes_on ? pop_waiting(reorder).offset : 0;
        pthread_mutex_unlock(&reorder->lock);
        if (!goes_on)
            return PGMB_OK;
        PGMB_TRY(write_spooled(reorder, offset, err));
    }
}

pgmb_status pgmb_reorder_put_spooled(pgmb_reorder_buffer *reorder, pgmb_place place, size_t offset,
                                     pgmb_error *err)
{
    pthread_mutex_lock(&reorder->lock);
    bool is_due = take_turn(reorder, place);
    bool is_kept = is_due || push_waiting(reorder, (pgmb_waiting_piece){place, offset});
    pthread_mutex_unlock(&reorder->lock);
    if (!is_due)
        return is_kept ? PGMB_OK : pgmb_fail_memory(err);
    PGMB_TRY(write_spooled(reorder, offset, err));
    return write_waiting(reorder, err);
}

pgmb_status pgmb_reorder_put(pgmb_reorder_buffer *reorder, pgmb_place place, pgmb_spool_frame frame,
                             const void *bytes, pgmb_error *err)
{
    size_t offset = 0;
    if (reorder->spool->path)
        PGMB_TRY(pgmb_spool_append(reorder->spool, frame, bytes, &offset, err));
    pthread_mutex_lock(&reorder->lock);
    bool is_due = take_turn(reorder, place);
    pthread_mutex_unlock(&reorder->lock);
    if (is_due) {
        PGMB_TRY(pgmb_result_writer_append(reorder->writer, bytes, frame.size, err));
        return write_waiting(reorder, err);
    }
    if (offset == 0)
        PGMB_TRY(pgmb_spool_append(reorder->spool, frame, bytes, &offset, err));
    return pgmb_reorder_put_spooled(reorder, place, offset, err);
}

void pgmb_reorder_free(pgmb_reorder_buffer *reorder)
{
    free(reorder->waiting.items);
    pgmb_sink_free(&reorder->buffer);
}
