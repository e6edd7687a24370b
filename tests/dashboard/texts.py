"""Thoughts as agents write them, in three scripts."""

CHINESE = """用户想知道为什么订单导出在月底会超时。先梳理一下现状：

1. **现象：**导出超过 5 万行时，请求在 60 秒后被网关切断
2. **可能的原因：**
   - `export_orders()` 一次把所有行读进内存
   - `created_at` 上没有索引

| 行数 | 耗时 | 内存 |
|---|--:|--:|
| 1 万 | 8 秒 | 210 MB |
| 5 万 | 61 秒 | 980 MB |

```sql
SELECT * FROM orders WHERE created_at >= '2026-12-01' ORDER BY created_at; -- 全表扫描
```"""

ARABIC = """لماذا تفشل مهمة الفواتير في نهاية كل شهر؟ هذه خطة الفحص:

- **قياس** زمن الدالة `send_invoice(order)` قبل أي تعديل
- API الدفع يعيد الخطأ 429 بعد مئة طلب في الدقيقة

```js
const results = await Promise.all(orders.map((order) => send(order)));
```

The provider's documentation says: retry after the time in `Retry-After`.

| الشهر | الفواتير | الأخطاء |
|---|--:|--:|
| نوفمبر | 940 | 12 |"""
