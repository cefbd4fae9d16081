/* Which products cuBLASLt takes. */
#include "runtime/libraries/cublas/lt.h"

bool oc_lt_resolve(oc_product_types types, int d_type, int scale_type, oc_element *precision)
{
    oc_element scale;
    bool rounds_to_bytes = types.c == OC_R_8I && d_type == OC_R_8I;
    if (types.c != d_type)
        return false;
    if (rounds_to_bytes)
        types.c = OC_R_32I;
    return oc_product_resolve(types, precision, &scale) &&
           scale_type == (int)(rounds_to_bytes ? OC_R_32F : scale);
}

static int check_layout(const oc_lt_layout *layout, int batch)
{
    OC_BLAS_REQUIRE(layout && layout->mark == OC_LT_LAYOUT && layout->batch == batch && batch >= 0,
                    INVALID_VALUE);
    if (layout->order != OC_LT_ORDER_COLUMNS && layout->order != OC_LT_ORDER_ROWS)
        return oc_lib_unsupported("with a tiled order of elements");
    if (layout->plane_offset)
        return oc_lib_unsupported("with planar complex matrices");
    if (layout->rows > INT32_MAX || layout->columns > INT32_MAX || layout->ld > INT32_MAX)
        return oc_lib_unsupported("with sizes beyond 32 bits");
    uint64_t length = layout->order == OC_LT_ORDER_COLUMNS ? layout->rows : layout->columns;
    OC_BLAS_REQUIRE(layout->ld >= (int64_t)length, INVALID_VALUE);
    return OC_BLAS_SUCCESS;
}

static bool is_epilogue(uint32_t epilogue)
{
    uint32_t forward = epilogue & ~(OC_LT_BIAS | OC_LT_AUX), backward = epilogue & ~OC_LT_BGRAD;
    return epilogue == OC_LT_PLAIN || epilogue == OC_LT_BIAS || forward == OC_LT_RELU ||
           forward == OC_LT_GELU || backward == (OC_LT_DRELU | OC_LT_AUX) ||
           backward == (OC_LT_DGELU | OC_LT_AUX) || epilogue == OC_LT_BGRADA || epilogue == OC_LT_BGRADB;
}

static int check_epilogue(oc_lt_product *product)
{
    oc_lt_operation *operation = &product->operation;
    if (operation->epilogue != OC_LT_PLAIN)
        operation->epilogue &= ~(uint32_t)OC_LT_PLAIN; /* which programs add the others to */
    OC_BLAS_REQUIRE(is_epilogue(operation->epilogue), INVALID_VALUE);
    if (operation->epilogue == OC_LT_PLAIN)
        return OC_BLAS_SUCCESS;
    if (oc_element_is_complex(product->precision))
        return oc_lib_unsupported("with an epilogue for complex matrices");
    if (operation->bias_type < 0)
        operation->bias_type = product->d.type == OC_R_8I ? OC_R_32F : product->d.type;
    if (operation->aux_type < 0)
        operation->aux_type = product->d.type;
    OC_BLAS_REQUIRE(oc_element_bytes(operation->bias_type) && oc_element_bytes(operation->aux_type),
                    INVALID_VALUE);
    return OC_BLAS_SUCCESS;
}

static int check_operation(const oc_lt_operation *operation)
{
    OC_BLAS_REQUIRE(operation && operation->mark == OC_LT_OPERATION, INVALID_VALUE);
    OC_BLAS_REQUIRE((unsigned)operation->transa <= OC_BLAS_OP_C &&
                        (unsigned)operation->transb <= OC_BLAS_OP_C &&
                        (unsigned)operation->pointer_mode <= OC_LT_POINTERS_VECTOR_AND_HOST,
                    INVALID_VALUE);
    if (operation->transc != OC_BLAS_OP_N || operation->fill_mode != OC_LT_FILL_FULL)
        return oc_lib_unsupported("with a transposed or triangular C");
    for (size_t i = 0; i < OC_LT_SCALINGS; i++)
        if (operation->scalings[i])
            return oc_lib_unsupported("with the scales or maxima of 8-bit floats");
    return OC_BLAS_SUCCESS;
}

/* Types are "invalid" if those of B and D would do for the sums, and it is another that does not suit them.
 */
static int check_types(oc_lt_product *product)
{
    int compute = product->operation.compute, a = product->a.type, b = product->b.type, c = product->c.type,
        d = product->d.type, scale = product->operation.scale_type;
    oc_element any_scale;
    if (oc_lt_resolve((oc_product_types){compute, a, b, c}, d, scale, &product->precision))
        return OC_BLAS_SUCCESS;
    int status = oc_lib_unsupported("with types %d, %d, %d and %d, compute type %d and scale type %d", a, b,
                                    c, d, compute, scale);
    return oc_product_resolve((oc_product_types){compute, b, b, d}, &product->precision, &any_scale)
               ? OC_BLAS_INVALID_VALUE
               : status;
}

int oc_lt_product_make(const oc_lt_operation *operation, const oc_lt_layout *a, const oc_lt_layout *b,
                       const oc_lt_layout *c, const oc_lt_layout *d, oc_lt_product *product)
{
    OC_LIB_CHECK(check_operation(operation));
    OC_BLAS_REQUIRE(d, INVALID_VALUE);
    const oc_lt_layout *layouts[] = {a, b, c ? c : d, d};
    for (size_t i = 0; i < OC_COUNT(layouts); i++)
        OC_LIB_CHECK(check_layout(layouts[i], d->batch));
    *product = (oc_lt_product){*operation,
                               *a,
                               *b,
                               *layouts[2],
                               *d,
                               .m = d->rows,
                               .n = d->columns,
                               .k = operation->transa ? a->rows : a->columns};
    OC_BLAS_REQUIRE((operation->transa ? a->columns : a->rows) == product->m &&
                        (operation->transb ? b->columns : b->rows) == product->k &&
                        (operation->transb ? b->rows : b->columns) == product->n &&
                        product->c.rows == product->m && product->c.columns == product->n,
                    INVALID_VALUE);
    OC_LIB_CHECK(check_types(product));
    return check_epilogue(product);
}
