openapi: 3.0.3
info:
  title: seckill
  version: "1"
  description: |
    A flash-sale order service. It never oversells, gives a user one order per
    voucher, and sends a 201 only once the order is committed.

    - A refused request changed no order and no stock, unless its code is `outcome_unknown` or `internal`.
    - Errors are RFC 9457 problem documents. Branch on `code`; show `detail`.
      An unknown path is a 404 `route_not_found`, and a wrong method is a 405 `method_not_allowed`.
    - A body is read as JSON whatever its `Content-Type`, up to 64 KiB. An unknown or repeated field
      is a 400, and so is such a parameter of a list, unless its name begins with `_`.
    - `HEAD` works wherever `GET` does.
    - The schemas of replies are exact for this build. Later builds may add fields,
      codes and statuses, and clients must tolerate them.
servers:
  - url: . # beside this document, under any prefix
tags:
  - {name: orders, description: "Buying, and an order's life."}
  - {name: vouchers, description: "Sales, and how to run one."}
  - {name: lines, description: "Draws and waitlists."}
  - {name: events, description: "Every change, in order."}
  - {name: service, description: "Probes, metrics and documents."}

paths:
  /voucher-order:
    post:
      tags: [orders]
      operationId: placeOrder
      summary: Buy one unit
      description: |
        Safe to repeat, since (user, voucher) is the idempotency key. Once the user's order
        has committed, the answer is `already_ordered` with its ID, or a request to try again.
      security: [{buyerToken: []}, {buyerHeader: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewOrder"}
      responses:
        "201": {$ref: "#/components/responses/OrderPlaced"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/NotEligible"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "409": {$ref: "#/components/responses/OrderRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}
    get:
      tags: [orders]
      operationId: listOrders
      summary: Find orders, newest first
      description: A buyer gets their own. A role gets everyone's, or those of `user_id`, which only a role may send.
      security: [{buyerToken: []}, {buyerHeader: []}, {adminToken: []}, {supportToken: []}, {readerToken: []}]
      parameters:
        - $ref: "#/components/parameters/UserIdFilter"
        - {name: voucher_id, in: query, schema: {$ref: "#/components/schemas/VoucherId"}}
        - $ref: "#/components/parameters/StatusFilter"
        - $ref: "#/components/parameters/PaymentRefFilter"
        - $ref: "#/components/parameters/CreatedFrom"
        - $ref: "#/components/parameters/CreatedTo"
        - $ref: "#/components/parameters/OrderLimit"
        - $ref: "#/components/parameters/Cursor"
        - name: format
          in: query
          description: "`csv` streams every match as one file, to an admin or a reader. It takes no `limit` or `cursor`."
          schema: {type: string, enum: [json, csv], default: json}
      responses:
        "200":
          description: One page of orders, or the file. An export that fails is broken off.
          headers:
            X-Request-Id: {$ref: "#/components/headers/RequestId"}
          content:
            application/json:
              schema: {$ref: "#/components/schemas/OrderPage"}
            text/csv:
              schema: {type: string}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /voucher-order/seckill/{voucher_id}:
    post:
      tags: [orders]
      operationId: placeOrderByPath
      summary: Buy one unit, with no body
      description: The same as `POST /voucher-order`.
      security: [{buyerToken: []}, {buyerHeader: []}]
      parameters:
        - name: voucher_id
          in: path
          required: true
          schema: {$ref: "#/components/schemas/VoucherId"}
      responses:
        "201": {$ref: "#/components/responses/OrderPlaced"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/NotEligible"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "409": {$ref: "#/components/responses/OrderRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher-order/{id}:
    get:
      tags: [orders]
      operationId: getOrder
      summary: Read an order
      description: To a buyer, another user's order does not exist.
      security: [{buyerToken: []}, {buyerHeader: []}, {adminToken: []}, {paymentToken: []}, {supportToken: []}, {readerToken: []}]
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}
    patch:
      tags: [orders]
      operationId: extendOrder
      summary: Give an unpaid order a later deadline
      description: Safe to repeat.
      security: [{adminToken: []}, {supportToken: []}]
      parameters:
        - $ref: "#/components/parameters/OrderId"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Extension"}
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409": {$ref: "#/components/responses/OrderClosed"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher-order/{id}/events:
    get:
      tags: [events]
      operationId: orderHistory
      summary: List an order's events, oldest first
      security: [{adminToken: []}, {supportToken: []}, {readerToken: []}]
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - $ref: "#/components/parameters/OrderLimit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200": {$ref: "#/components/responses/EventPage"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /voucher-order/{id}/cancel:
    post:
      tags: [orders]
      operationId: cancelOrder
      summary: Cancel an unpaid order
      description: The unit goes back on sale. Send `version`, or a delayed copy could undo a reinstatement.
      security: [{buyerToken: []}, {buyerHeader: []}, {adminToken: []}, {supportToken: []}]
      parameters:
        - $ref: "#/components/parameters/OrderId"
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Cancellation"}
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409": {$ref: "#/components/responses/CancellationRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher-order/{id}/reinstate:
    post:
      tags: [orders]
      operationId: reinstateOrder
      summary: Make a cancelled or expired order unpaid again
      description: It needs a free unit that nobody waits for. Its owner also needs an open sale and an attempt left. Safe to repeat.
      security: [{buyerToken: []}, {buyerHeader: []}, {adminToken: []}, {supportToken: []}]
      parameters:
        - $ref: "#/components/parameters/OrderId"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Reinstatement"}
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/OrderOrVoucherNotFound"}
        "409": {$ref: "#/components/responses/ReinstatementRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher-order/{id}/pay:
    post:
      tags: [orders]
      operationId: payOrder
      summary: Record a payment
      description: |
        Accepted until the order's expiry has committed. The same `payment_ref` again is a 200,
        even after a refund. On `order_closed` or `amount_mismatch` the caller must return that money,
        and that reference gets the same code for good.
      security: [{paymentToken: []}, {adminToken: []}]
      parameters:
        - $ref: "#/components/parameters/OrderId"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Payment"}
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409": {$ref: "#/components/responses/PaymentRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher-order/{id}/refund:
    post:
      tags: [orders]
      operationId: refundOrder
      summary: Record the refund of a paid order
      description: Safe to repeat. The first call decides what becomes of the unit.
      security: [{paymentToken: []}, {adminToken: []}]
      parameters:
        - $ref: "#/components/parameters/OrderId"
      requestBody:
        required: false
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Refund"}
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/OrderNotFound"}
        "409": {$ref: "#/components/responses/RefundRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /redemptions:
    post:
      tags: [orders]
      operationId: redeem
      summary: Use a paid order, by its code
      description: The same `redemption_ref` again is a 200. Codes that name no order are rate limited.
      security: [{merchantToken: []}, {adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Redemption"}
      responses:
        "200": {$ref: "#/components/responses/Order"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/CodeNotFound"}
        "409": {$ref: "#/components/responses/RedemptionRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher:
    post:
      tags: [vouchers]
      operationId: createVoucher
      summary: Create a sale
      description: A repeated `external_ref` returns the existing voucher unchanged, so a retry cannot open two sales.
      security: [{adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/NewVoucher"}
      responses:
        "201": {$ref: "#/components/responses/VoucherCreated"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}
    get:
      tags: [vouchers]
      operationId: listVouchers
      summary: List sales, newest first
      description: At most 1 s old. Only staff find a voucher that is not public.
      security: [{}, {adminToken: []}, {supportToken: []}]
      parameters:
        - {name: state, in: query, schema: {$ref: "#/components/schemas/VoucherState"}}
        - {name: campaign, in: query, schema: {$ref: "#/components/schemas/Reference"}}
        - {name: external_ref, in: query, schema: {$ref: "#/components/schemas/Reference"}}
        - $ref: "#/components/parameters/VoucherLimit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200": {$ref: "#/components/responses/VoucherPage"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /voucher/{id}:
    get:
      tags: [vouchers]
      operationId: getVoucher
      summary: Read a sale
      description: At most 1 s old. Only staff, and those with an order for it, can read one that is not public.
      security: [{}, {buyerToken: []}, {buyerHeader: []}, {adminToken: []}, {supportToken: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
      responses:
        "200": {$ref: "#/components/responses/Voucher"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}
    patch:
      tags: [vouchers]
      operationId: editVoucher
      summary: Edit, pause, resume or resize a sale
      description: Fields that are left out stay as they are. Existing orders keep their terms. Safe to repeat.
      security: [{adminToken: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/VoucherEdit"}
      responses:
        "200": {$ref: "#/components/responses/Voucher"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "409": {$ref: "#/components/responses/TotalBelowLiveOrders"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}
    delete:
      tags: [vouchers]
      operationId: deleteVoucher
      summary: Delete a sale that has had no order or entry
      security: [{adminToken: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
      responses:
        "204": {$ref: "#/components/responses/Deleted"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "409": {$ref: "#/components/responses/VoucherInUse"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher/{id}/orders:
    get:
      tags: [vouchers]
      operationId: listVoucherOrders
      summary: List a sale's orders, newest first
      security: [{adminToken: []}, {supportToken: []}, {readerToken: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
        - $ref: "#/components/parameters/UserIdFilter"
        - $ref: "#/components/parameters/StatusFilter"
        - $ref: "#/components/parameters/PaymentRefFilter"
        - $ref: "#/components/parameters/CreatedFrom"
        - $ref: "#/components/parameters/CreatedTo"
        - $ref: "#/components/parameters/OrderLimit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200": {$ref: "#/components/responses/OrderPage"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /voucher/{id}/audit:
    get:
      tags: [vouchers]
      operationId: auditVoucher
      summary: Check a sale's stock against its orders
      description: All figures come from one snapshot. A failed check is still a 200, with `ok` false.
      security: [{adminToken: []}, {readerToken: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
      responses:
        "200": {$ref: "#/components/responses/Audit"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /voucher/{id}/entry:
    post:
      tags: [lines]
      operationId: enterLine
      summary: Enter a sale's draw, or join its waitlist
      description: Safe to repeat. The first answer is a 201, once the entry has committed, and every later one is a 200.
      security: [{buyerToken: []}, {buyerHeader: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
      responses:
        "200": {$ref: "#/components/responses/Entry"}
        "201": {$ref: "#/components/responses/EntryCreated"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/NotEligible"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "409": {$ref: "#/components/responses/EntryRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}
    get:
      tags: [lines]
      operationId: getEntry
      summary: Read your entry
      security: [{buyerToken: []}, {buyerHeader: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
      responses:
        "200": {$ref: "#/components/responses/Entry"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/EntryNotFound"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}
    delete:
      tags: [lines]
      operationId: withdrawEntry
      summary: Withdraw your entry, for good
      description: Safe to repeat. A winner is told `already_ordered`, and can cancel that order.
      security: [{buyerToken: []}, {buyerHeader: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
      responses:
        "200": {$ref: "#/components/responses/Entry"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/EntryNotFound"}
        "409": {$ref: "#/components/responses/WithdrawalRefused"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/WriteUnavailable"}

  /voucher/{id}/draw:
    get:
      tags: [lines]
      operationId: listDraw
      summary: List the entries that were in a draw, by rank
      description: They rank by the SHA-256 of the text `SEED:ENTRY_ID`, lowest first. Only staff can list a voucher that is not public.
      security: [{}, {adminToken: []}, {supportToken: []}]
      parameters:
        - $ref: "#/components/parameters/VoucherId"
        - $ref: "#/components/parameters/OrderLimit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200": {$ref: "#/components/responses/DrawPage"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "404": {$ref: "#/components/responses/VoucherNotFound"}
        "409": {$ref: "#/components/responses/NoDrawYet"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /events:
    get:
      tags: [events]
      operationId: readFeed
      summary: Read the feed of every change, oldest first
      description: A reader who sends each `next_cursor` back misses no event, sees none twice, and sees each order's in sequence.
      security: [{readerToken: []}, {adminToken: []}]
      parameters:
        - name: after
          in: query
          description: A `next_cursor` of this feed, or `now` for its end. Without it, the oldest event that is kept comes first.
          schema: {type: string}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
        - name: wait
          in: query
          description: Seconds to hold the request while there is no event to give.
          schema: {type: number, minimum: 0, maximum: 30, default: 0}
      responses:
        "200": {$ref: "#/components/responses/EventPage"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "410": {$ref: "#/components/responses/CursorExpired"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /me:
    get:
      tags: [service]
      operationId: getCaller
      summary: Who do these credentials name?
      security: [{buyerToken: []}, {buyerHeader: []}, {adminToken: []}, {paymentToken: []}, {supportToken: []}, {merchantToken: []}, {readerToken: []}]
      responses:
        "200": {$ref: "#/components/responses/Caller"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "401": {$ref: "#/components/responses/Unauthenticated"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "500": {$ref: "#/components/responses/Internal"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /livez:
    get:
      tags: [service]
      operationId: live
      summary: Is the process running?
      security: []
      responses:
        "200": {$ref: "#/components/responses/Probe"}

  /readyz:
    get:
      tags: [service]
      operationId: ready
      summary: Can this instance take orders?
      description: >-
        It tries what an order needs of the database and of the lock. The `detail` of a 503 says
        which of them fails and why, or that the instance is shutting down.
      security: []
      parameters:
        - name: exclude
          in: query
          description: With `lock`, the instance is ready although the lock is away, so that payments go on.
          schema: {type: string, enum: [lock]}
      responses:
        "200": {$ref: "#/components/responses/Probe"}
        "400": {$ref: "#/components/responses/InvalidRequest"}
        "503": {$ref: "#/components/responses/ReadUnavailable"}

  /metrics:
    get:
      tags: [service]
      operationId: metrics
      summary: Prometheus metrics
      description: When `SECKILL_METRICS_ADDR` is set, they are served only there.
      security: []
      responses:
        "200":
          description: The Prometheus text format.
          headers:
            X-Request-Id: {$ref: "#/components/headers/RequestId"}
          content:
            text/plain:
              schema: {type: string}
        "404": {$ref: "#/components/responses/RouteNotFound"}

  /openapi.yaml:
    get:
      tags: [service]
      operationId: spec
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.0.
          headers:
            X-Request-Id: {$ref: "#/components/headers/RequestId"}
          content:
            application/yaml:
              schema: {type: object}

  /:
    get:
      tags: [service]
      operationId: page
      summary: A page for buyers, operators and merchants
      security: []
      responses:
        "200":
          description: One self-contained page.
          headers:
            X-Request-Id: {$ref: "#/components/headers/RequestId"}
          content:
            text/html:
              schema: {type: string}

components:
  securitySchemes:
    buyerToken:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: With `SECKILL_AUTH=jwt`. `sub` is the user, as a string or a whole number, and `exp` is required.
    buyerHeader:
      type: apiKey
      in: header
      name: X-User-Id
      description: With `SECKILL_AUTH=header`, behind a gateway. Sent once; 1 to 128 bytes of UTF-8. With `SECKILL_TRUST_CLAIMS_HEADER`, `X-User-Claims` may add a JSON object of claims.
    adminToken:
      type: http
      scheme: bearer
      description: A token of `SECKILL_ADMIN_TOKEN`, or a JWT with the role `seckill:admin`.
    paymentToken:
      type: http
      scheme: bearer
      description: A token of `SECKILL_PAYMENT_TOKEN`, or a JWT with the role `seckill:payment`.
    supportToken:
      type: http
      scheme: bearer
      description: A token of `SECKILL_SUPPORT_TOKEN`, or a JWT with the role `seckill:support`.
    merchantToken:
      type: http
      scheme: bearer
      description: A token of `SECKILL_MERCHANT_TOKEN`, or a JWT with the role `seckill:merchant`.
    readerToken:
      type: http
      scheme: bearer
      description: A token of `SECKILL_READER_TOKEN`, or a JWT with the role `seckill:reader`.

  parameters:
    VoucherId:
      name: id
      in: path
      required: true
      schema: {$ref: "#/components/schemas/VoucherId"}
    OrderId:
      name: id
      in: path
      required: true
      schema: {$ref: "#/components/schemas/OrderId"}
    UserIdFilter:
      name: user_id
      in: query
      schema: {$ref: "#/components/schemas/UserId"}
    StatusFilter:
      name: status
      in: query
      schema: {$ref: "#/components/schemas/OrderStatus"}
    PaymentRefFilter:
      name: payment_ref
      in: query
      schema: {$ref: "#/components/schemas/Reference"}
    CreatedFrom:
      name: created_from
      in: query
      description: The first instant at which a listed order may have been placed.
      schema: {$ref: "#/components/schemas/TimeWithOffset"}
    CreatedTo:
      name: created_to
      in: query
      description: The first instant that is left out.
      schema: {$ref: "#/components/schemas/TimeWithOffset"}
    OrderLimit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 1000, default: 50}
    VoucherLimit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 100, default: 50}
    Cursor:
      name: cursor
      in: query
      description: The previous page's `next_cursor`. It is opaque, and not a change feed.
      schema: {type: string}

  headers:
    RequestId:
      description: Names this request in the service's log. The request's own is kept if it is 1 to 64 visible ASCII characters.
      required: true
      schema: {type: string, minLength: 1}
    RetryAfter:
      description: Seconds to wait before sending the same request again.
      required: true
      schema: {type: integer, minimum: 1}

  responses:
    OrderPlaced:
      description: The order, which is committed.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Location:
          description: Where to read it again.
          required: true
          schema: {type: string, pattern: "^(/[^/]+)*/voucher-order/[0-9a-z]{20}$"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Order"}
    Order:
      description: The order.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Order"}
    OrderPage:
      description: One page of orders.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/OrderPage"}
    EventPage:
      description: Some events.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/EventPage"}
    VoucherCreated:
      description: The new voucher, or the one that already has this `external_ref`.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Location:
          description: Where to read it again.
          required: true
          schema: {type: string, pattern: "^(/[^/]+)*/voucher/[1-9][0-9]*$"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Voucher"}
    Voucher:
      description: The voucher.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Voucher"}
    VoucherPage:
      description: One page of vouchers.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/VoucherPage"}
    Audit:
      description: The audit.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Audit"}
    EntryCreated:
      description: The entry, which is committed.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Location:
          description: Where to read it again.
          required: true
          schema: {type: string, pattern: "^(/[^/]+)*/voucher/[1-9][0-9]*/entry$"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Entry"}
    Entry:
      description: The entry.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Entry"}
    DrawPage:
      description: One page of a draw.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/DrawPage"}
    Deleted:
      description: It is gone.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
    Caller:
      description: The caller.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Caller"}
    Probe:
      description: Yes.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Probe"}

    InvalidRequest:
      description: The input is wrong. `field` says where, and `detail` says why.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                required: [field]
                properties:
                  status: {type: integer, enum: [400]}
                  code: {type: string, enum: [invalid_request]}
    Unauthenticated:
      description: Credentials are missing or not accepted.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        WWW-Authenticate:
          required: true
          schema: {type: string, pattern: "^Bearer"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [401]}
                  code: {type: string, enum: [unauthenticated]}
    Forbidden:
      description: The caller is known, and may not do this.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [403]}
                  code: {type: string, enum: [forbidden]}
    VoucherNotFound:
      description: There is no such voucher.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [404]}
                  code: {type: string, enum: [voucher_not_found]}
    OrderNotFound:
      description: There is no such order, or it is another user's.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [404]}
                  code: {type: string, enum: [order_not_found]}
    OrderOrVoucherNotFound:
      description: There is no such order, or it is another user's, or its voucher is hidden.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [404]}
                  code: {type: string, enum: [order_not_found, voucher_not_found]}
    RouteNotFound:
      description: Nothing is served at this path.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [404]}
                  code: {type: string, enum: [route_not_found]}
    MethodNotAllowed:
      description: The reply of every path to a method that is not listed for it.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Allow:
          required: true
          schema: {type: string}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [405]}
                  code: {type: string, enum: [method_not_allowed]}
    OrderRefused:
      description: |
        This request made no order.

        - `already_ordered`: the user has one, named by `order_id`.
        - `order_in_progress`: another request of the user is being served. Ask again.
        - `limit_reached`: the same person has another order, or an entry, that stands in the way.
        - `draw_pending`: the sale is by a draw, which has not finished.
        - `not_started`, `paused`, `sold_out`, `ended`: the state of the sale. The user has no order.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Retry-After:
          description: Seconds to wait. Sent with `order_in_progress`.
          schema: {type: integer, minimum: 1}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [409]}
            oneOf:
              - type: object
                required: [order_id, order_status]
                properties:
                  code: {type: string, enum: [already_ordered]}
              - type: object
                properties:
                  code: {type: string, enum: [order_in_progress, limit_reached, not_started, paused, draw_pending, sold_out, ended]}
    OrderClosed:
      description: The order is no longer unpaid.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                required: [order_status]
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [order_closed]}
    CancellationRefused:
      description: The order is no longer unpaid, or has changed since that version.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                required: [order_status]
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [order_closed, order_changed]}
    ReinstatementRefused:
      description: The order, the sale or a limit stands in the way.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [order_closed, order_changed, no_attempts_left, limit_reached, sold_out, draw_pending, not_started, paused, ended]}
    PaymentRefused:
      description: The money must be returned.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                required: [order_status]
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [order_closed, amount_mismatch]}
    RefundRefused:
      description: The order is not paid, or it has been used.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                required: [order_status]
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [order_not_paid, already_redeemed]}
    RedemptionRefused:
      description: Nothing may be handed over.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                required: [order_status]
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [already_redeemed, order_not_paid, redemption_ended]}
    EntryRefused:
      description: This request made no entry. The codes mean what they do for an order.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Retry-After:
          description: Seconds to wait. Sent with `order_in_progress`.
          schema: {type: integer, minimum: 1}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [no_line, already_ordered, order_in_progress, limit_reached, not_started, paused, ended]}
    WithdrawalRefused:
      description: The entry has won.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [already_ordered]}
    EntryNotFound:
      description: The user has not entered, or there is no such voucher.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [404]}
                  code: {type: string, enum: [entry_not_found, voucher_not_found]}
    NoDrawYet:
      description: The draw has not finished, or the voucher has none.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [draw_pending, no_line]}
    CodeNotFound:
      description: No order has this code.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [404]}
                  code: {type: string, enum: [code_not_found]}
    NotEligible:
      description: The caller is no buyer, or lacks a claim that the sale needs.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [403]}
                  code: {type: string, enum: [forbidden, not_eligible]}
    VoucherInUse:
      description: The voucher has had an order or an entry.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [voucher_in_use]}
    TotalBelowLiveOrders:
      description: More units than `total` are held by unpaid and paid orders.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [409]}
                  code: {type: string, enum: [total_below_live_orders]}
    CursorExpired:
      description: The events after the cursor are no longer kept, or the database was restored to before it.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [410]}
                  code: {type: string, enum: [cursor_expired]}
    TooLarge:
      description: The body is over 64 KiB.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [413]}
                  code: {type: string, enum: [too_large]}
    RateLimited:
      description: This user is over the rate limit.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [429]}
                  code: {type: string, enum: [rate_limited]}
    Internal:
      description: A bug in the service. A write may have happened.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [500]}
                  code: {type: string, enum: [internal]}
    ReadUnavailable:
      description: A dependency is down, or this instance is full or stopping. Ask again.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [503]}
                  code: {type: string, enum: [unavailable, overloaded]}
    WriteUnavailable:
      description: Ask again. After `outcome_unknown` the write may have committed; otherwise it has not.
      headers:
        X-Request-Id: {$ref: "#/components/headers/RequestId"}
        Retry-After: {$ref: "#/components/headers/RetryAfter"}
      content:
        application/problem+json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Problem"
              - type: object
                properties:
                  status: {type: integer, enum: [503]}
                  code: {type: string, enum: [unavailable, overloaded, outcome_unknown]}

  schemas:
    VoucherId: {type: integer, format: int64, minimum: 1, example: 1}
    OrderId:
      description: Later orders sort last.
      type: string
      pattern: "^[0-9a-z]{20}$"
      example: 0sjq4v7m2c9xk3t8dw5g
    UserId:
      description: 1 to 128 bytes of UTF-8, compared byte for byte.
      type: string
      minLength: 1
      maxLength: 128
    Reference:
      description: Another system's name for a sale, a payment or the like. 1 to 128 bytes of UTF-8.
      type: string
      minLength: 1
      maxLength: 128
    Title: {description: Not blank., type: string, minLength: 1, maxLength: 200}
    Units: {type: integer, format: int64, minimum: 0, maximum: 1000000000}
    Count: {type: integer, format: int64, minimum: 0}
    PriceCents:
      description: In the minor unit of the voucher's `currency`, if it has one.
      type: integer
      format: int64
      minimum: 0
      maximum: 9000000000
    Time:
      description: In UTC.
      type: string
      format: date-time
      pattern: "Z$"
    TimeWithOffset:
      description: RFC 3339, in the years 1970 to 9999. A space may stand for the T. A time with no offset is refused.
      type: string
      example: "2030-11-11T20:00:00+08:00"
    OrderStatus:
      description: An unpaid or paid order is live, which means that it holds a unit.
      type: string
      enum: [unpaid, paid, cancelled, expired, refunded]
    VoucherState:
      description: The first of these that applies.
      type: string
      enum: [ended, paused, not_started, drawing, sold_out, open]
    Version: {type: integer, format: int64, minimum: 1, description: "1 when an order is placed, and one more with each change."}
    Reason: {type: string, maxLength: 1000, description: "Why someone with a role made the change. It goes into the event."}
    Currency: {type: string, description: An ISO 4217 code., example: EUR}
    MaxAttempts: {type: integer, minimum: 1, maximum: 1000, default: 1, description: How many times in all an owner may hold a unit.}
    Metadata:
      description: Up to 4 KiB of public names and values.
      type: object
      nullable: true
      additionalProperties: {type: string}
    Requires:
      description: For each claim, the buyer needs one of the values. Others than staff see empty lists.
      type: object
      nullable: true
      additionalProperties: {type: array, items: {type: string}}
      example: {tier: [gold, platinum]}

    NewOrder:
      type: object
      additionalProperties: false
      required: [voucher_id]
      properties:
        voucher_id:
          oneOf:
            - $ref: "#/components/schemas/VoucherId"
            - {type: string, pattern: "^[0-9]+$"}
      example: {voucher_id: 1}
    Payment:
      type: object
      additionalProperties: false
      required: [payment_ref]
      properties:
        payment_ref: {$ref: "#/components/schemas/Reference"}
        amount_cents: {type: integer, format: int64, description: The payment is refused unless this is the order's price.}
        revive: {type: boolean, default: false, description: "Pay an expired order too, if a unit is free."}
    Cancellation:
      type: object
      additionalProperties: false
      properties:
        version: {$ref: "#/components/schemas/Version"}
        reason: {$ref: "#/components/schemas/Reason"}
    Reinstatement:
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: {$ref: "#/components/schemas/Version"}
        reason: {$ref: "#/components/schemas/Reason"}
    Extension:
      type: object
      additionalProperties: false
      required: [expires_at]
      properties:
        expires_at: {$ref: "#/components/schemas/TimeWithOffset"}
        reason: {$ref: "#/components/schemas/Reason"}
    Redemption:
      description: "`redemption_ref` is required, except in a dry run. Give each use its own."
      type: object
      additionalProperties: false
      required: [code]
      properties:
        code: {type: string, description: "Case, spaces and hyphens do not matter."}
        redemption_ref: {$ref: "#/components/schemas/Reference"}
        dry_run: {type: boolean, default: false}
    Refund:
      type: object
      additionalProperties: false
      properties:
        restock:
          description: Put the unit back on sale. Otherwise the voucher's `total` falls by one.
          type: boolean
          default: false
        force: {type: boolean, default: false, description: Refund an order that was redeemed. Its unit is never restocked.}
        reason: {$ref: "#/components/schemas/Reason"}
    NewVoucher:
      description: By default a sale is free, opens at once and never ends, and its orders never expire.
      type: object
      additionalProperties: false
      required: [title, stock]
      properties:
        title: {$ref: "#/components/schemas/Title"}
        stock: {$ref: "#/components/schemas/Units"}
        price_cents: {$ref: "#/components/schemas/PriceCents"}
        external_ref: {$ref: "#/components/schemas/Reference"}
        paused: {type: boolean, default: false}
        begin_time: {$ref: "#/components/schemas/TimeWithOffset"}
        end_time: {$ref: "#/components/schemas/EndTimeOrNone"}
        pay_within_seconds: {$ref: "#/components/schemas/PayWithinOrNone"}
        max_attempts: {$ref: "#/components/schemas/MaxAttempts"}
        redeem_until: {$ref: "#/components/schemas/TimeOrNone"}
        hidden: {type: boolean}
        publish_at: {$ref: "#/components/schemas/TimeOrNone"}
        requires: {$ref: "#/components/schemas/Requires"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        waitlist: {type: boolean, description: People may join a line for units that come free.}
        draw_time: {type: string, nullable: true, description: "Written like `begin_time`. It must be in the future, after `begin_time` and before `end_time`."}
        currency: {$ref: "#/components/schemas/Currency"}
        auto_confirm: {type: boolean, description: Its orders are paid from the start. The price must be 0.}
        limit_by: {type: string, description: The claim that names a person. Each person gets one order.}
        campaign: {type: string, description: A person has one live order among the vouchers that share this name.}
      example: {title: Half-price coffee, stock: 100, price_cents: 250, pay_within_seconds: 900}
    VoucherEdit:
      description: "`total` is absolute. Stock becomes `total` less the live orders."
      type: object
      minProperties: 1
      additionalProperties: false
      properties:
        title: {$ref: "#/components/schemas/Title"}
        total: {$ref: "#/components/schemas/Units"}
        price_cents: {$ref: "#/components/schemas/PriceCents"}
        paused: {type: boolean}
        begin_time: {$ref: "#/components/schemas/TimeWithOffset"}
        end_time: {$ref: "#/components/schemas/EndTimeOrNone"}
        pay_within_seconds: {$ref: "#/components/schemas/PayWithinOrNone"}
        max_attempts: {$ref: "#/components/schemas/MaxAttempts"}
        redeem_until: {$ref: "#/components/schemas/TimeOrNone"}
        hidden: {type: boolean}
        publish_at: {$ref: "#/components/schemas/TimeOrNone"}
        requires: {$ref: "#/components/schemas/Requires"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        waitlist: {type: boolean, description: People may join a line for units that come free.}
        draw_time: {type: string, description: "Written like `begin_time`. It can move until someone enters, and cannot be added or removed."}
      example: {paused: true}
    TimeOrNone:
      description: Written like `begin_time`. With null, there is none.
      type: string
      nullable: true
    EndTimeOrNone:
      description: Written like `begin_time`, and later than it. With null, the sale never ends.
      type: string
      nullable: true
      example: "2030-11-11T21:00:00+08:00"
    PayWithinOrNone:
      description: How long a new order may stay unpaid. With null, it never expires.
      type: integer
      nullable: true
      minimum: 1
      maximum: 31536000

    Order:
      type: object
      additionalProperties: false
      required: [id, user_id, voucher_id, status, version, price_cents, created_at, updated_at]
      properties:
        id: {$ref: "#/components/schemas/OrderId"}
        user_id: {$ref: "#/components/schemas/UserId"}
        voucher_id: {$ref: "#/components/schemas/VoucherId"}
        status: {$ref: "#/components/schemas/OrderStatus"}
        version: {$ref: "#/components/schemas/Version"}
        attempts: {type: integer, minimum: 2, description: "How many times it has held a unit, if more than once."}
        currency: {$ref: "#/components/schemas/Currency"}
        redeem_code: {type: string, pattern: "^[0-9A-Z]{4}(-[0-9A-Z]{4}){4}$", description: "Of a paid order, and only for its owner."}
        redemption_ref: {$ref: "#/components/schemas/Reference"}
        redeemed_at: {$ref: "#/components/schemas/Time"}
        price_cents: {$ref: "#/components/schemas/PriceCents"}
        payment_ref: {$ref: "#/components/schemas/Reference"}
        expires_at: {$ref: "#/components/schemas/Time"}
        paid_at: {$ref: "#/components/schemas/Time"}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
    Voucher:
      description: "`stock` is the units on sale now; `total` adds the live orders. Count down from `server_time`."
      type: object
      additionalProperties: false
      required: [id, title, state, stock, total, price_cents, paused, begin_time, max_attempts, auto_confirm, hidden, waitlist, created_at, updated_at, server_time]
      properties:
        id: {$ref: "#/components/schemas/VoucherId"}
        title: {$ref: "#/components/schemas/Title"}
        state: {$ref: "#/components/schemas/VoucherState"}
        stock: {$ref: "#/components/schemas/Units"}
        total: {$ref: "#/components/schemas/Units"}
        price_cents: {$ref: "#/components/schemas/PriceCents"}
        external_ref: {$ref: "#/components/schemas/Reference"}
        paused: {type: boolean}
        begin_time: {$ref: "#/components/schemas/Time"}
        end_time: {$ref: "#/components/schemas/Time"}
        pay_within_seconds: {type: integer, minimum: 1, maximum: 31536000}
        max_attempts: {$ref: "#/components/schemas/MaxAttempts"}
        redeem_until: {$ref: "#/components/schemas/Time"}
        hidden: {type: boolean}
        publish_at: {$ref: "#/components/schemas/Time"}
        requires: {$ref: "#/components/schemas/Requires"}
        metadata: {$ref: "#/components/schemas/Metadata"}
        waitlist: {type: boolean, description: People may join a line for units that come free.}
        draw_time: {$ref: "#/components/schemas/Time"}
        draw_commitment: {type: string, pattern: "^[0-9a-f]{64}$", description: The SHA-256 of the seed's text.}
        draw_seed: {type: string, pattern: "^[0-9a-f]{64}$", description: Only once the draw has closed.}
        entries: {type: integer, format: int64, minimum: 1, description: "How many have ever entered, if anyone has."}
        waiting: {type: integer, format: int64, minimum: 1, description: "How many of them have not been served or left, if any."}
        currency: {$ref: "#/components/schemas/Currency"}
        auto_confirm: {type: boolean, description: Its orders are paid from the start. The price must be 0.}
        limit_by: {type: string, description: The claim that names a person. Each person gets one order.}
        campaign: {type: string, description: A person has one live order among the vouchers that share this name.}
        created_at: {$ref: "#/components/schemas/Time"}
        updated_at: {$ref: "#/components/schemas/Time"}
        server_time: {$ref: "#/components/schemas/Time"}
    OrderPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items:
          type: array
          maxItems: 1000
          items: {$ref: "#/components/schemas/Order"}
        next_cursor: {type: string, description: Empty on the last page.}
    VoucherPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items:
          type: array
          maxItems: 100
          items: {$ref: "#/components/schemas/Voucher"}
        next_cursor: {type: string, description: Empty on the last page.}
    EntryId: {type: string, pattern: "^[0-9a-z]{20}$", description: Random.}
    EntryStatus:
      description: "`passed_over` could not take a unit at its turn. `lost` was still waiting when the sale ended."
      type: string
      enum: [waiting, won, passed_over, withdrawn, lost]
    Rank: {type: integer, format: int64, minimum: 1, description: "A fixed place in the line, once it is known."}
    Entry:
      type: object
      additionalProperties: false
      required: [id, status, voucher_id, created_at]
      properties:
        id: {$ref: "#/components/schemas/EntryId"}
        status: {$ref: "#/components/schemas/EntryStatus"}
        rank: {$ref: "#/components/schemas/Rank"}
        voucher_id: {$ref: "#/components/schemas/VoucherId"}
        order_id: {$ref: "#/components/schemas/OrderId"}
        created_at: {$ref: "#/components/schemas/Time"}
    DrawPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items:
          type: array
          maxItems: 1000
          items:
            type: object
            additionalProperties: false
            required: [id, status, rank]
            properties:
              id: {$ref: "#/components/schemas/EntryId"}
              status: {$ref: "#/components/schemas/EntryStatus"}
              rank: {$ref: "#/components/schemas/Rank"}
        next_cursor: {type: string, description: Empty on the last page.}
    Event:
      description: One change, with the order or the voucher as it left it.
      type: object
      additionalProperties: false
      required: [id, type, at, actor]
      properties:
        id: {type: string, description: "Unique, and the same on every delivery. It does not sort."}
        type:
          type: string
          enum: [order.placed, order.paid, order.cancelled, order.expired, order.refunded, order.reinstated, order.extended, order.redeemed,
            payment.refused, voucher.created, voucher.edited, voucher.deleted, voucher.drawn]
        at: {$ref: "#/components/schemas/Time"}
        actor:
          type: object
          additionalProperties: false
          required: [role]
          properties:
            role: {type: string, enum: [buyer, system, admin, payment, support, merchant]}
            id: {$ref: "#/components/schemas/UserId"}
        reason: {$ref: "#/components/schemas/Reason"}
        order: {$ref: "#/components/schemas/Order"}
        voucher: {$ref: "#/components/schemas/Voucher"}
        previous:
          description: "The earlier values of what changed: an order's `status`, `updated_at` and a deadline that moved, or a voucher's edited fields. One that was unset is null."
          type: object
        payment_ref: {$ref: "#/components/schemas/Reference"}
        code: {type: string, description: The problem's code that a refused payment got.}
    EventPage:
      type: object
      additionalProperties: false
      required: [items, next_cursor]
      properties:
        items:
          type: array
          maxItems: 1000
          items: {$ref: "#/components/schemas/Event"}
        next_cursor: {type: string, description: "Never empty in the feed. In a history, empty on the last page."}
    Audit:
      type: object
      additionalProperties: false
      required: [voucher_id, ok, violations, total, stock, orders, live_orders, duplicate_users, orders_by_status, paid_cents, shared_payment_refs, server_time]
      properties:
        voucher_id: {$ref: "#/components/schemas/VoucherId"}
        ok:
          description: Stock is not negative, stock and live orders add up to the total, no user has two orders, and the line is in order.
          type: boolean
        violations:
          description: A sentence for each check that failed.
          type: array
          items: {type: string}
        total: {type: integer, format: int64}
        stock: {type: integer, format: int64}
        orders: {$ref: "#/components/schemas/Count"}
        live_orders: {$ref: "#/components/schemas/Count"}
        duplicate_users: {$ref: "#/components/schemas/Count"}
        orders_by_status:
          type: object
          additionalProperties: false
          required: [unpaid, paid, cancelled, expired, refunded]
          properties:
            unpaid: {$ref: "#/components/schemas/Count"}
            paid: {$ref: "#/components/schemas/Count"}
            cancelled: {$ref: "#/components/schemas/Count"}
            expired: {$ref: "#/components/schemas/Count"}
            refunded: {$ref: "#/components/schemas/Count"}
        entries_by_status:
          description: Only with a draw or an entry. Those that are lost count as waiting.
          type: object
          additionalProperties: false
          required: [waiting, won, passed_over, withdrawn]
          properties:
            waiting: {$ref: "#/components/schemas/Count"}
            won: {$ref: "#/components/schemas/Count"}
            passed_over: {$ref: "#/components/schemas/Count"}
            withdrawn: {$ref: "#/components/schemas/Count"}
        paid_cents:
          description: The price of all orders that are paid now, so net of refunds.
          type: integer
          format: int64
          minimum: 0
        shared_payment_refs:
          description: Its orders' payments that also paid another order. They do not fail the audit.
          type: integer
          format: int64
          minimum: 0
        server_time: {$ref: "#/components/schemas/Time"}
    Caller:
      type: object
      additionalProperties: false
      required: [roles]
      properties:
        user_id: {$ref: "#/components/schemas/UserId"}
        roles:
          type: array
          items: {type: string, enum: [admin, payment, support, merchant, reader]}
    Probe:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [ok]}
    Problem:
      description: An RFC 9457 problem document.
      type: object
      additionalProperties: false
      required: [type, title, status, code, detail]
      properties:
        type: {type: string, minLength: 1}
        title: {type: string, minLength: 1}
        status: {type: integer, description: The reply's HTTP status.}
        code:
          description: Stable, for programs to branch on.
          type: string
          enum:
            - invalid_request
            - unauthenticated
            - forbidden
            - voucher_not_found
            - order_not_found
            - route_not_found
            - method_not_allowed
            - already_ordered
            - order_in_progress
            - not_started
            - paused
            - sold_out
            - ended
            - order_closed
            - order_not_paid
            - order_changed
            - not_eligible
            - limit_reached
            - no_attempts_left
            - amount_mismatch
            - code_not_found
            - already_redeemed
            - redemption_ended
            - voucher_in_use
            - draw_pending
            - no_line
            - entry_not_found
            - total_below_live_orders
            - cursor_expired
            - too_large
            - rate_limited
            - internal
            - unavailable
            - overloaded
            - outcome_unknown
        detail: {type: string, minLength: 1, description: "What happened and what to do, for people. Its wording may change."}
        field: {type: string, description: "The field, parameter or header at fault."}
        order_id: {$ref: "#/components/schemas/OrderId"}
        order_status: {$ref: "#/components/schemas/OrderStatus"}
