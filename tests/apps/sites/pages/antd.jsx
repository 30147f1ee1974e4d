import { App, Button, DatePicker, Form, Input, InputNumber, Modal, Popconfirm, Select, Slider, Switch, Table, Upload } from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { save } from "./save.js";

const optionsOf = (labels) => labels.map((label, index) => ({ label, value: `id-${index}` }));
const DEPOTS = optionsOf(Array.from({ length: 80 }, (_, number) => `Depot ${number}`));
const CARRIERS = optionsOf(["Alder Freight", "Birch Lines", "Cedar Air"]);
const SHIPMENTS = Array.from({ length: 35 }, (_, key) => ({ key, name: `Shipment ${key}` }));

function NewShipment({ onDone }) {
  const [form] = Form.useForm();
  const [carriers, setCarriers] = useState([]);
  const search = async (query) => {
    await fetch("/style.css");
    setCarriers(CARRIERS.filter(({ label }) => label.includes(query)));
  };
  const submit = async ({ papers, due, ...values }) => {
    await save({ ...values, due: due?.format("YYYY-MM-DD"), papers: await papers?.file.text() });
    onDone(true);
  };
  return (
    <Modal open title="New shipment" okText="Create" onOk={form.submit} onCancel={() => onDone(false)}>
      <Form form={form} name="shipment" onFinish={submit} labelCol={{ span: 6 }}>
        <Form.Item name="contact" label="Contact" rules={[{ required: true, type: "email" }]}>
          <Input />
        </Form.Item>
        <Form.Item name="depot" label="Depot">
          <Select options={DEPOTS} />
        </Form.Item>
        <Form.Item name="carrier" label="Carrier">
          <Select showSearch={{ onSearch: search, filterOption: false }} options={carriers} />
        </Form.Item>
        <Form.Item name="marks" label="Marks">
          <Select mode="multiple" options={optionsOf(["Cold", "Fragile", "Heavy"])} />
        </Form.Item>
        <Form.Item name="due" label="Due">
          <DatePicker />
        </Form.Item>
        <Form.Item name="pallets" label="Pallets">
          <InputNumber min={1} max={20} />
        </Form.Item>
        <Form.Item name="priority" label="Priority">
          <Slider max={10} ariaLabelForHandle="Priority" />
        </Form.Item>
        <Form.Item name="insured" label="Insured">
          <Switch />
        </Form.Item>
        <Form.Item name="papers" label="Papers" valuePropName="data">
          <Upload.Dragger beforeUpload={() => false}>Drop the papers here</Upload.Dragger>
        </Form.Item>
      </Form>
    </Modal>
  );
}

function Shipments() {
  const { message } = App.useApp();
  const [isAdding, setAdding] = useState(false);
  const [rows, setRows] = useState(SHIPMENTS);
  const [chosen, setChosen] = useState([]);
  const cancel = async () => {
    await save({ cancelled: chosen });
    setRows(rows.filter(({ key }) => !chosen.includes(key)));
    message.success(`Cancelled ${chosen.length} shipments`);
  };
  const onDone = (wasCreated) => {
    setAdding(false);
    if (wasCreated) message.success("Shipment created");
  };
  return (
    <>
      <Button onClick={() => setAdding(true)}>New shipment</Button>
      <Popconfirm title="Cancel them?" okText="Yes" onConfirm={cancel}>
        <Button>Cancel shipments</Button>
      </Popconfirm>
      <Table dataSource={rows} columns={[{ title: "Name", dataIndex: "name" }]} rowSelection={{ onChange: setChosen }} />
      {isAdding && <NewShipment onDone={onDone} />}
    </>
  );
}

createRoot(document.querySelector("main")).render(
  <App>
    <Shipments />
  </App>,
);
